; The functions of reference.ply. They overwrite every register that they may.

        import  mailbox, callback
        export  mix, relay

        section mix
mix:    ld      a,(mailbox)
        add     a,l
        ld      d,a
        ld      a,e
        ld      (mailbox),a
        xor     h
        ld      l,a
        ld      h,d
spoil:  ld      bc,$A55A
        ld      de,$C33C
        ld      a,r
        rra
        ret

relay:  ld      a,l
        ld      l,h
        ld      h,e
        ld      e,a
        call    callback
        ld      a,l
        ld      l,h
        ld      h,a
        jr      spoil
