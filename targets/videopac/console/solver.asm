; The mate solver's search and its answer. It is entered from `solve`.

seek_mate:
        mov     a,#THINK
        call    search
        load    position_status
        call    ask
        call    show_position
        mov     r5,#REPORT_SCORE
        call    read_report
        mov     r3,a
        call    read_report
        xrl     a,#>MATE_SCORE
        jz      .found
        mov     r2,#<say_no_mate
        jmp     announce
.found: mov     r2,#<say_mate_score
        call    say
        mov     a,r3
        cpl     a
        add     a,#(<MATE_SCORE) + 2
        rr      a               ; the plies and one more, halved
        call    print_number
        inc     r0
        jmp     suggest
