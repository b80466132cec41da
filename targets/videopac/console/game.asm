; The course of a game, and the commands between moves.

power_on:
        call    begin_game
        mov     a,#SELECT_VIDEO ; the picture must start with a frame interrupt that is on time
        outl    p1,a
        mov     r0,#VIDEO_STATUS
        movx    a,@r0
.wait:  jni     .start
        jmp     .wait
.start: strt    cnt
        en      i
        en      tcnti

help:   mov     r0,#line
        sel     mb0
        call    copy_help
        sel     mb1
        call    clear_rest
        jmp     await_command

begin_game:
        mov     a,#NEW_GAME
        call    ask
        assign  view, WHITE_BELOW
        assign  two_players, 0
        clr     f1
        call    forget_move
show_position:
        mov     a,#STATUS
        call    ask
        store   position_status
        jmp     draw_board

forget_move:
        assign  last_from, NOWHERE
        assign  last_to, NOWHERE
        ret

new_game:
        mov     r2,#<say_new_game
        call    say
        call    get_answer
        xrl     a,#'Y'
        jnz     prompt
        call    begin_game
        jmp     prompt

enter_move:
        call    say_side
        call    get_square
        store   from
        mov     a,#'-'
        call    print
        call    get_square
        store   to
        mov     r2,#ENTER
        mov     r3,#1
        call    get_in_range
        clr     a
.try:   store   promotion
        call    play_move
        jz      refuse
        jb0     .made
        mov     r2,#<say_promote
        call    say
        mov     r2,#QUEEN
        mov     r3,#QUEEN - KNIGHT + 1
        call    get_kind
        jmp     .try
.made:  load    two_players
        jb0     prompt
        load    position_status
        anl     a,#$FC          ; after a draw, too, it is the player who decides to go on
        jnz     prompt

computer_moves:
        mov     a,#THINK
        call    search
        assign  sound, CHIME
        call    play_move
        jmp     prompt

; Gives the reply to PLAY for `from`, `to` and `promotion`, and shows the move if it was made.
play_move:
        load    from
        call    ask
        load    to
        call    ask
        load    promotion
        orl     a,#PLAY
        call    ask
        jb0     .made
        ret
.made:  load    from
        store   last_from
        load    to
        store   last_to
        call    show_position
        mov     a,#1
        ret

swap_sides:
        call    turn_board
        jmp     computer_moves

rotate: call    turn_board
        jmp     prompt

turn_board:
        load    view
        xrl     a,#WHITE_BELOW ^ BLACK_BELOW
        mov     @r1,a
        jmp     draw_board

hint:   mov     a,#HINT
        call    search
        mov     r2,#<say_hint
        call    say
suggest:
        mov     r1,#from
        call    print_move
        jmp     await_command

; The solver is a search at the endless level. For want of RAM, `position_status` keeps the request that ends that.
solve:  load    position_status
        add     a,#-MATE * 4
        jc      refuse
        mov     a,#LEVEL
        call    ask
        add     a,#SET_LEVEL
        store   position_status
        mov     a,#SET_LEVEL + ENDLESS
        call    ask
        jmp     seek_mate

undo:   mov     a,#TAKE_BACK
        call    ask
        jz      refuse
        call    forget_move
        call    show_position
        jmp     prompt

; Says whose move it is, and waits for a command.
prompt: call    say_status
        jmp     await_command

refuse: assign  sound, BUZZ
        mov     r2,#<say_refused
; Ends a command with the message at r2.
announce:
        call    say
        jmp     await_command
