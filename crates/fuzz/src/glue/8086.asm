; The functions of reference.ply. They overwrite every register that they may.

        extern  mailbox, callback
        global  mix, relay

        section mix
mix:    add     al,[mailbox]
        mov     [mailbox],dl
        xor     ah,dl
spoil:  xchg    al,ah
        mov     cx,0xA55A
        mov     dx,0xC33C
        mov     bl,cl
        mov     si,cx
        mov     di,dx
        mov     es,dx
        rcr     cl,1
        ret

relay:  xchg    ax,dx
        call    callback
        jmp     spoil
