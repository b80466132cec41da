; Start-up and the timer of the Robot Adversary.

        import  main, ply_init, ply_stack_top
        export  await_pulse

        section pulses,ram
        org     $C000
pulses: ds      1               ; counts up at each pulse on INT; ports.ply reads it

        section start
        org     0
        xor     a
        out     ($C0),a         ; the latches come up as they please, so stop the motors first
        out     ($C1),a
        ld      sp,ply_stack_top
        call    ply_init
        im      1
        ei
        if      ply_main_may_return
        export  ply_end
        call    main
ply_end:
        jr      ply_end
        else
        jp      main
        endif

; await_pulse()
await_pulse:
        halt
        ret

; The pulse is not latched and lasts 60 T-states. This takes 78, so it is entered only once for each.
        org     $38
        push    af
        ld      a,(pulses)
        inc     a
        ld      (pulses),a
        pop     af
        ei
        ret
