; Bytes go to and from Ply in A. A call may change every register.

        import  GREETING, emit
        export  greet

        section greet
greet:  ldx     #0
.next:  txa
        ldy     GREETING,x
        beq     .done
        pha
        tya
        jsr     emit
        pla
        tax
        inx
        bne     .next
.done:  rts
