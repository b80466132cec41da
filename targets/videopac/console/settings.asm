; The level and the number of players.

choose_level:
        call    .show
        inc     r0
        mov     r2,#'1'
        mov     r3,#8
        call    get_in_range
        add     a,#SET_LEVEL
        call    ask
        call    .show
        jmp     await_command

.show:  mov     r2,#<say_level
        call    say
        mov     a,#LEVEL
        call    ask
        inc     a
        jmp     print_digit

toggle_players:
        load    two_players
        cpl     a
        mov     @r1,a
        mov     r2,#<say_one_player
        jz      .done
        mov     r2,#<say_two_players
.done:  jmp     announce
