; Fetches the input, calls main and reports its result. It ends below the vectors of hardware interrupts.

        cpu     8086
        extern  main, ply_init, ply_stack_top

INPUT       equ 0x12
CALLING     equ 0x13            ; the clock starts after the next instruction
RESULT_LOW  equ 0x14
RESULT_HIGH equ 0x15            ; ends the run

        org     0
start:  mov     sp,ply_stack_top
        cld
        call    ply_init
        in      al,INPUT
        out     CALLING,al
        call    main
        out     RESULT_LOW,al
        mov     al,ah
        out     RESULT_HIGH,al
