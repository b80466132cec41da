; Fills the console's RAM with a pointer and a colour for each square, from the top left.

TRACE           equ 7           ; in place of a kind: the square that a man has just left
MOVED           equ 16          ; added to a man that has just moved

fill_squares:
        mov     r0,#0
        mov     r2,#0           ; row * 16 + column
        mov     r5,#-(FILES_Y + RANK_LINES) / 4
.square:
        load    view
        xrl     a,r2
        mov     r3,a
        sel     mb1
        call    ask
        sel     mb0
        mov     r4,a
        load    last_from
        xrl     a,r3
        jnz     .left
        mov     r4,#TRACE + MOVED
.left:  load    last_to
        xrl     a,r3
        jnz     .ink
        mov     a,r4
        add     a,#MOVED
        mov     r4,a
.ink:   mov     a,r4
        rl      a
        swap    a
        anl     a,#3
        add     a,#<.inks
        movp    a,@a
        xch     a,r4
        anl     a,#7
        add     a,#<.glyphs
        movp    a,@a
        add     a,r5            ; as in put_character
        clr     c
        rlc     a
        mov     r3,a
.wait:  mov     a,t             ; no interrupt may come between the two halves of the pointer
        inc     a
        jz      .wait
        mov     a,r3
        movx    @r0,a
        inc     r0
        mov     a,r4
        rlc     a
        movx    @r0,a
        inc     r0

        inc     r2
        mov     a,r2
        cpl     a
        jb3     .square
        mov     a,r5
        add     a,#-RANK_LINES / 4
        mov     r5,a
        mov     a,r2
        add     a,#8
        mov     r2,a
        cpl     a
        jb7     .square
        ret

.inks:  db      WHITE, RED, YELLOW, VIOLET
; Four times the codes of: a space, a ball, N, B, R, Q, K, a full stop.
.glyphs:
        db      $0C * 4, $31 * 4, $2D * 4, $25 * 4, $13 * 4, $18 * 4, $1F * 4, $27 * 4
