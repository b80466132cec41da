; The link to the module.

; Sends the request in A and waits for the reply. r7 keeps the last request, for its bit 7.
ask:    xch     a,r7
        cpl     a
        anl     a,#$80
        orl     a,r7
        mov     r7,a
        mov     r1,#LATCH
        movx    @r1,a
.wait:  movx    a,@r1
        xrl     a,r7
        jb7     .wait
        movx    a,@r1           ; again: the first read may have met the module's write
        anl     a,#$7F
        ret

; Gives the next byte of the module's report; r5 counts them.
read_report:
        mov     a,r5
        add     a,#READ_HIGH
        call    ask
        swap    a
        mov     r4,a
        mov     a,r5
        inc     r5
        add     a,#READ_LOW
        call    ask
        orl     a,r4
        ret
