; Messages: an ink, at most 13 characters, and a zero.

; Copies the message at r2 to r0, and leaves r0 after it.
copy_message:
        mov     a,r2
        movp    a,@a
        mov     r6,a
.next:  inc     r2
        mov     a,r2
        movp    a,@a
        jz      .done
        add     a,#-' '
        orl     a,r6
        mov     @r0,a
        inc     r0
        jmp     .next
.done:  ret

; Gives r2 the message for the reply to STATUS in A.
status_message:
        mov     r2,#<say_white
        jz      .done
        mov     r2,#<say_black
        dec     a
        jz      .done
        inc     a
        anl     a,#$FC
        rr      a
        rr      a
        add     a,#<.by_outcome
        movp    a,@a
        mov     r2,a
.done:  ret

.by_outcome:
        db      <say_check, <say_mate, <say_stalemate, <say_repetition, <say_fifty_moves, <say_dead_draw

say_white:       db PLAIN, "WHITE ", 0
say_black:       db PLAIN, "BLACK ", 0
say_check:       db ALARM, "CHECK ", 0
say_mate:        db ALARM, "CHECKMATE", 0
say_stalemate:   db ALARM, "STALEMATE", 0
say_repetition:  db ALARM, "DRAW 3 TIMES", 0
say_fifty_moves: db ALARM, "DRAW 50 MOVES", 0
say_dead_draw:   db ALARM, "DRAW NO MATE", 0
say_refused:     db ALARM, "NOT ALLOWED", 0
say_promote:     db NOTICE, "Q R B N ", 0
say_new_game:    db NOTICE, "NEW GAME? ", 0
say_level:       db NOTICE, "LEVEL ", 0
say_one_player:  db NOTICE, "ONE PLAYER", 0
say_two_players: db NOTICE, "TWO PLAYERS", 0
say_thinking:    db NOTICE, "THINKING", 0
say_hint:        db NOTICE, "HINT ", 0
say_set_up:      db NOTICE, "SETUP ", 0
say_mate_score:  db NOTICE, "MATE", 0
say_no_mate:     db NOTICE, "NO MATE FOUND", 0
