; Showing things. In the line of text, r0 is the place and r6 the ink.

draw_board:
        sel     mb0
        call    fill_squares
        sel     mb1
        ret

; The prompt for a move, or how the game has ended.
say_status:
        load    position_status
        add     a,#-MATE * 4
        jnc     say_side
        mov     a,@r1
        jmp     say_about
say_side:
        load    position_status
        anl     a,#3
        call    say_about
        mov     @r0,#CURSOR - ' ' + TYPED
        ret

say_about:
        sel     mb0
        call    status_message
        sel     mb1
; Shows the last move and the message at r2, and leaves r0 after the message.
say:    mov     r0,#line
        call    clear_rest
        jf1     .set_up
        mov     r6,#PLAIN
        load    last_from
        jb7     .message
        call    print_move
        jmp     .message
.set_up:
        mov     a,r2
        mov     r3,a
        mov     r2,#<say_set_up
        call    append
        mov     a,r3
        mov     r2,a
.message:
        mov     r0,#message
; Prints the message at r2.
append: sel     mb0
        call    copy_message
        sel     mb1
        ret

clear_rest:
        mov     a,r0
        mov     r1,a
.next:  mov     a,r1
        xrl     a,#line_end
        jz      .done
        mov     @r1,#0
        inc     r1
        jmp     .next
.done:  ret

; Prints the two squares at r1.
print_move:
        call    .square
        mov     a,#'-'
        call    print
        inc     r1
.square:
        mov     a,@r1
        anl     a,#7
        add     a,#'A'
        call    print
        mov     a,@r1
        swap    a
        inc     a
print_digit:
        anl     a,#15
        add     a,#'0'
print:  add     a,#-' '
        jc      .put
        clr     a               ; ENTER shows as a space
.put:   orl     a,r6
        mov     @r0,a
        inc     r0
        ret

print_space:
        mov     a,#' '
        jmp     print

; Prints A, which is less than 20, in two columns.
print_number:
        mov     r4,a
        add     a,#-10
        jnc     .small
        mov     r4,a
        mov     a,#'1'
        jmp     .tens
.small: mov     a,#' '
.tens:  call    print
        mov     a,r4
        jmp     print_digit

; Prints r3:r2 hundredths of a pawn in five columns: +1.25, -12.5 or +MATE.
print_score:
        mov     a,r3
        jb7     .negative
        mov     a,#'+'
        jmp     .sign
.negative:
        mov     a,r2
        cpl     a
        add     a,#1
        mov     r2,a
        mov     a,r3
        cpl     a
        addc    a,#0
        mov     r3,a
        mov     a,#'-'
.sign:  call    print
        mov     a,r3
        add     a,#-(>MATING)
        jc      .mate
        mov     r4,#<-1000
        mov     r5,#>-1000
        call    divide
        clr     f0
        jz      .units
        cpl     f0
        add     a,#-9
        jnc     .tens
        clr     a               ; a hundred pawns and more show as ninety-odd
.tens:  add     a,#9
        call    print_digit
.units: mov     r4,#<-100
        mov     r5,#>-100
        call    divide
        call    print_digit
        mov     a,#'.'
        call    print
        mov     r4,#-10
        call    divide
        jf0     print_digit
        call    print_digit
        mov     a,r2
        jmp     print_digit
.mate:  mov     r2,#<say_mate_score
        jmp     append

; Divides r3:r2 by minus r5:r4, and leaves the remainder there.
divide: mov     r1,#0
.next:  mov     a,r2
        add     a,r4
        mov     a,r3
        addc    a,r5
        jnc     .done
        mov     r3,a
        mov     a,r2
        add     a,r4
        mov     r2,a
        inc     r1
        jmp     .next
.done:  mov     a,r1
        ret
