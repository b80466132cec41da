; The functions of reference.ply. They overwrite every register that they may.

        import  mailbox, callback, spare
        export  mix, relay

        section mix
mix:    stx     spare
        clc
        adc     mailbox
        tax
        sty     mailbox
        tya
        eor     spare
spoil:  ldy     #$A5
        cpy     mailbox
        rts

relay:  sty     spare
        tay
        txa
        ldx     spare
        jsr     callback
        stx     spare
        tax
        lda     spare
        jmp     spoil
