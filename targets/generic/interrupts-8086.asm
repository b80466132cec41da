; What engine-src/interrupts.ply calls. It is linked only with a program that does.

        cpu     8086
        global  ply_disable_interrupts, ply_enable_interrupts

        section disable_interrupts
ply_disable_interrupts:
        cli
        ret

        section enable_interrupts
ply_enable_interrupts:
        sti
        ret
