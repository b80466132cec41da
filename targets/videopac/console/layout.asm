; Parks every object, and sets what never changes: the squares, and the places of the characters.

set_up_video:
        mov     r1,#<.settings
.run:   call    .fetch
        mov     r2,a
        jz      .done
        call    .fetch
        mov     r0,a
        call    .fetch
        mov     r3,a
        call    .fetch
        mov     r4,a
        call    .fetch
        xch     a,r4
.write: movx    @r0,a
        add     a,r4
        xch     a,r0
        add     a,r3
        xch     a,r0
        djnz    r2,.write
        jmp     .run

.fetch: mov     a,r1
        inc     r1
        movp    a,@a
.done:  ret

; Runs of video registers: count, first address, its step, first value, its step.
.settings:
        db      1, CONTROL, 0, ALL_OFF, 0
        db      128, 0, 1, PARKED, 0
        db      42, GRID_LINES, 1, 0, 0
        db      4, GRID_BOXES + 1, 2, $55, 0
        db      4, GRID_BOXES + 2, 2, $AA, 0
        db      2, COLOURS, SOUND - COLOURS, BOARD_COLOURS, -BOARD_COLOURS  ; and silence
        db      3, SOUND_PATTERN, 1, $33, 0
        db      2, QUADS + 1, 16, BOARD_X, 64
        db      2, QUADS + 32, 16, LINE_Y, 0
        db      2, QUADS + 33, 16, LINE_X, 8
        db      11, CHARACTERS, 4, LINE_Y, 0
        db      11, CHARACTERS + 1, 4, LINE_X + 64, 8
        db      1, RANK_NUMBER + 1, 0, LINE_X, 0
        db      0
