; What engine-src/interrupts.ply calls. It is linked only with a program that does.

        global  ply_disable_interrupts, ply_enable_interrupts

        section disable_interrupts
ply_disable_interrupts:
        sei
        rts

        section enable_interrupts
ply_enable_interrupts:
        cli
        rts
