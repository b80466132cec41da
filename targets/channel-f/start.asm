; The cartridge's header and start-up. Nothing is called in the console's ROM.

        import  main, ply_init

        org     $0800
        db      $55, $2B        ; the console starts a cartridge that begins so
start:  clr
        outs    0               ; no pixel is being written
        outs    5               ; silence
        pi      ply_init
        if      ply_main_may_return
        export  ply_end
        pi      main
ply_end:
        br      ply_end
        else
        jmp     main
        endif
