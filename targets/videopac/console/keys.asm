; The keyboard. Whatever is typed is printed at r0.

on_key  macro   legend, command
        mov     a,r2
        xrl     a,#legend
        jnz     $ + 4
        jmp     command
        endm

; It empties the stack, so a command may come back here from any depth.
await_command:
        mov     a,#$10          ; register bank 1
        mov     psw,a
.wait:  load    key
        jz      .wait
        add     a,#-'A'
        add     a,#-8
        jc      .command
        jf1     .set_square     ; a file's letter, which stays in `key`
        jmp     enter_move
.set_square:
        jmp     set_square

.command:
        call    get_key
        mov     r2,a
        on_key  'N', new_game
        on_key  'R', rotate
        jf1     .in_set_up
        on_key  'M', computer_moves
        on_key  'S', swap_sides
        on_key  'U', undo
        on_key  '?', hint
        on_key  'K', solve
        on_key  'L', choose_level
        on_key  'T', toggle_players
        on_key  'P', begin_set_up
        on_key  ' ', help
        jmp     prompt
.in_set_up:
        on_key  'S', swap_colour
        on_key  'X', clear_board
        on_key  ENTER, finish_set_up
        jmp     prompt

get_key:
        mov     r1,#key
.wait:  clr     a
        xch     a,@r1
        jz      .wait
        assign  sound, CLICK
        ret

; Shows the cursor and gives the next key, in A and r4. CLEAR gives up the command.
get_answer:
        mov     @r0,#CURSOR - ' ' + TYPED
        call    get_key
        mov     r4,a
        xrl     a,#ERASE
        jnz     .done
        jmp     prompt
.done:  mov     a,r4
        ret

; Waits for one of the r3 keys from r2 on, and gives its place among them.
get_in_range:
        call    get_answer
        cpl     a
        add     a,r2
        cpl     a
        mov     r5,a
        cpl     a
        add     a,r3
        jc      .good
        assign  sound, BUZZ
        jmp     get_in_range
.good:  mov     a,r4
        mov     r6,#TYPED
        call    print
        mov     a,r5
        ret

get_square:
        mov     r2,#'A'
        mov     r3,#8
        call    get_in_range
        store   to              ; free until the move is complete
        mov     r2,#'1'
        call    get_in_range
        swap    a
        mov     r1,#to
        orl     a,@r1
        ret

; Waits for the letter of a kind from r2 down to r2 - r3 + 1, and gives the kind.
get_kind:
        call    get_answer
        mov     a,r2
        mov     r1,a
        mov     a,r3
        mov     r5,a
.next:  mov     a,r1
        add     a,#<.letters
        movp    a,@a
        xrl     a,r4
        jz      .found
        dec     r1
        djnz    r5,.next
        assign  sound, BUZZ
        jmp     get_kind
.found: mov     a,r1
        ret

.letters:
        db      " PNBRQK"
