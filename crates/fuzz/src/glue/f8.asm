; The functions of reference.ply. They overwrite every register that they may.

        import  mailbox, callback, spare
        export  mix, relay

        section mix
mix:    dci     mailbox
        lr      a,0
        am
        lr      3,a
        dci     mailbox
        lr      a,2
        st
        xs      1
        lr      0,a
        lr      a,3
        lr      1,a
spoil:  li      $A5
        lr      2,a
        lr      3,a
        lr      4,a
        lr      5,a
        lr      is,a
        as      0
        pop

; PC1 can only be saved through K, which is the caller's.
relay:  dci     spare
        lr      a,ku
        st
        lr      a,kl
        st
        lr      k,p
        lr      a,ku
        st
        lr      a,kl
        st
        lr      a,0
        lr      3,a
        lr      a,1
        lr      0,a
        lr      a,2
        lr      1,a
        lr      a,3
        lr      2,a
        pi      callback
        lr      a,0
        lr      3,a
        lr      a,1
        lr      0,a
        lr      a,3
        lr      1,a
        dci     spare+2
        lm
        lr      ku,a
        lm
        lr      kl,a
        lr      p,k
        dci     spare
        lm
        lr      ku,a
        lm
        lr      kl,a
        jmp     spoil
