; The work of the vertical blank: keys, sound, the letters above the board and the text below it. It
; takes up to about 1,500 of the 1,800 cycles that a PAL console has.

frame_interrupt:
        sel     rb0
        mov     r5,a
        mov     a,#SELECT_VIDEO
        outl    p1,a
        mov     r0,#VIDEO_STATUS
        movx    a,@r0           ; ends the interrupt request
        jmp     scan_keys
keys_scanned:
        mov     r1,#frames
        inc     @r1

        load    sound
        mov     r0,#SOUND
        movx    @r0,a
        anl     a,#$0F
        jz      .faded
        mov     a,@r1
        dec     a
.faded: mov     @r1,a

        mov     r1,#CONTROL
        mov     a,#OBJECTS_OFF
        movx    @r1,a
        mov     a,#FILES_Y
        mov     r1,#QUADS
        movx    @r1,a
        mov     r1,#QUADS + 16
        movx    @r1,a
        mov     r3,#-FILES_Y / 4
        mov     r0,#view
        mov     r1,#QUADS + 2
        mov     r2,#8
.file:  mov     a,r2
        dec     a
        cpl     a
        xrl     a,@r0
        anl     a,#7
        add     a,#'A' - ' ' + NOTICE
        call    put_character
        inc     r1
        inc     r1
        inc     r1
        djnz    r2,.file

        mov     r3,#-LINE_Y / 4
        mov     r0,#line
        mov     r2,#LINE_LENGTH
.column:
        mov     a,r0
        add     a,#<(line_slots - line)
        movp    a,@a
        mov     r1,a
        mov     a,@r0
        call    put_character
        inc     r0
        djnz    r2,.column

        mov     r1,#CONTROL
        mov     a,#OBJECTS_ON
        movx    @r1,a

        mov     a,#-(FILES_Y + GLYPH_LINES)   ; what rank_interrupt needs for the top rank
        mov     t,a
        mov     r0,#0
        mov     r3,#FILES_Y + RANK_LINES
        mov     r4,#-RANK_LINES
        mov     r6,#8 * 8 - (FILES_Y + RANK_LINES) / 2
        load    view
        cpl     a
        jb0     .done
        mov     r6,#1 * 8 - (FILES_Y + RANK_LINES) / 2
.done:  jmp     leave_interrupt

; Writes A, a character as in `line`, to the pointer at r1 and the colour after it. r3 is -Y / 4.
; The chip wants the 9-bit pointer code * 8 - Y / 2, with its top bit in the colour.
put_character:
        mov     r4,a
        anl     a,#$3F
        add     a,#<codes
        movp    a,@a
        rl      a
        rl      a
        add     a,r3
        clr     c
        rlc     a
        movx    @r1,a
        inc     r1
        mov     a,r4
        jb7     .warning
        jb6     .typed
        mov     a,#WHITE
.paint: rlc     a
        movx    @r1,a
        ret
.typed: mov     a,#YELLOW
        jmp     .paint
.warning:
        jb6     .alarm
        mov     a,#CYAN
        jmp     .paint
.alarm: mov     a,#RED
        jmp     .paint

; The pointer register for each column of the line: two quads that interlock, then single characters.
line_slots:
        db      $62, $72, $66, $76, $6A, $7A, $6E, $7E
        db      $12, $16, $1A, $1E, $22, $26, $2A, $2E, $32, $36, $3A

; The chip's code for each ASCII character from the space on. The cursor is a block.
codes:  db      $0C, $0C, $0C, $0C, $0B, $0C, $0C, $0C, $0C, $0C, $29, $10, $0C, $28, $27, $2E
        db      $00, $01, $02, $03, $04, $05, $06, $07, $08, $09, $0A, $0C, $0C, $2B, $36, $0D
        db      $0C, $20, $25, $23, $1A, $12, $1B, $1C, $1D, $16, $1E, $1F, $0E, $26, $2D, $17
        db      $0F, $18, $13, $19, $14, $15, $24, $11, $22, $2C, $21, $0C, $3B, $0C, $0C, $2F
