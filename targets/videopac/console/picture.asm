; The board. The video chip has 28 characters and a board needs 64, so two quads are used again for each
; rank, and one character for its number. The timer counts lines, and interrupts as the last line of a
; row ends. There are then 10 lines, 253 cycles, until the next row begins; this handler has objects off for about 175.
;
; Between its calls: r0 the next square in RAM, r3 the next rank's Y, r4 minus the lines from the next
; interrupt to the one after, r6 the pointer of the next rank's number.

FILES_Y         equ 4
RANK_LINES      equ 24
GLYPH_LINES     equ 14
LINE_Y          equ 224
BOARD_X         equ 28
LINE_X          equ 12

RANK_NUMBER     equ CHARACTERS + 11 * 4
BOARD_COLOURS   equ $01         ; black, with blue boxes for the light squares

rank_interrupt:
        sel     rb0
        mov     r5,a
        mov     a,r4
        mov     t,a
        mov     a,#SELECT_COPY
        outl    p1,a
        mov     r1,#CONTROL
        mov     a,#OBJECTS_OFF
        movx    @r1,a
        mov     a,r3
        mov     r1,#QUADS
        movx    @r1,a
        mov     r1,#QUADS + 16
        movx    @r1,a
        mov     r1,#RANK_NUMBER
        movx    @r1,a
        mov     r1,#RANK_NUMBER + 2
        mov     a,r6
        movx    @r1,a
        inc     r1
        rlc     a               ; these pointers are small, so bit 8 is their sign
        mov     a,#CYAN
        rlc     a
        movx    @r1,a
        mov     r1,#QUADS + 2
        mov     r2,#8
.square:
        movx    a,@r0
        movx    @r1,a
        inc     r0
        inc     r1
        movx    a,@r0
        movx    @r1,a
        inc     r0
        inc     r1
        inc     r1
        inc     r1
        djnz    r2,.square
        mov     r1,#CONTROL
        mov     a,#OBJECTS_ON
        movx    @r1,a

        mov     a,r3
        add     a,#RANK_LINES
        mov     r3,a
        load    view
        rrc     a
        mov     a,#-8 - RANK_LINES / 2
        jnc     .step_number
        mov     a,#8 - RANK_LINES / 2
.step_number:
        add     a,r6
        mov     r6,a
        mov     a,r0
        xrl     a,#7 * 16
        jnz     leave_interrupt
        mov     r4,a            ; no interrupt is to follow the last rank
leave_interrupt:
        mov     a,#SELECT_RAM
        outl    p1,a
        mov     a,r5
        retr

; Part of frame_interrupt: leaves a newly pressed key in `key`. It is not called, as the stack has only
; eight places: the dialogue takes up to five, the interrupt one, and the BIOS one.
scan_keys:
        call    BIOS_READ_KEY
        sel     rb0
        jb7     .done
        add     a,#<.legends
        movp    a,@a
        store   key
.done:  jmp     keys_scanned

.legends:
        db      "0123456789:$ ?LP+WERTUIOQSDFGHJKAZXCVBM.-*/=YN", ERASE, ENTER
