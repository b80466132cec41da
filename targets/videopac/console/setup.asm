; Setting up a position: a square and then a letter place a man of the chosen colour.

begin_set_up:
        cpl     f1
        load    position_status
        anl     a,#1
        mov     @r1,a
        call    forget_move
        jmp     redraw

swap_colour:
        load    position_status
        xrl     a,#1
        mov     @r1,a
        jmp     prompt

clear_board:
        mov     a,#CLEAR
        jmp     change_board

set_square:
        call    say_side
        call    get_square
        call    ask
        mov     r2,#KING
        mov     r3,#KING + 1
        call    get_kind
        mov     r2,a
        load    position_status
        swap    a
        add     a,r2
        add     a,#PUT
change_board:
        call    ask
redraw: call    draw_board
        jmp     prompt

; The colour that is chosen moves first.
finish_set_up:
        load    position_status
        add     a,#FINISH
        call    ask
        jnz     .sound
        jmp     refuse
.sound: clr     f1
        call    show_position
        jmp     prompt
