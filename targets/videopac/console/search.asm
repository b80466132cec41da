; While the module thinks, the console is its clock, watches the keys and shows how it is getting on.

; The module answers between two nodes, so ticks must be much rarer than those.
FRAMES_PER_TICK equ 50 / TICKS_PER_SECOND

; Sends THINK or HINT from A, and returns with the choice in `from`, `to` and `promotion`.
search: mov     r2,a
        load    position_status
        add     a,#-MATE * 4
        add     a,#-(STALEMATE + 1 - MATE) * 4
        jc      .begin
        jmp     refuse
.begin: mov     a,r2
        call    ask
        mov     r2,#<say_thinking
        call    say
        load    frames
        store   ticks
        assign  depth, 0

.frame: call    watch_keys
        load    frames
        mov     r1,#ticks
        cpl     a
        add     a,@r1
        add     a,#FRAMES_PER_TICK
        jc      .frame
        mov     a,@r1
        add     a,#FRAMES_PER_TICK
        mov     @r1,a
        mov     a,#TICK
        call    ask
        jb6     .done
        mov     r1,#depth
        xch     a,@r1
        xrl     a,@r1
        jz      .frame
        call    show_report
        jmp     .frame
.done:  assign  next_help, 0    ; it has held the depth
        jmp     read_choice

; M and ENTER mean "move now". So do N and U, which then have their usual effect.
watch_keys:
        load    key
        jz      .done
        xrl     a,#'N'
        jz      .stop
        xrl     a,#'N' ^ 'U'
        jz      .stop
        call    get_key
        xrl     a,#'M'
        jz      .stop
        xrl     a,#'M' ^ ENTER
        jz      .stop
        assign  sound, BUZZ
.done:  ret
.stop:  mov     a,#STOP
        jmp     ask

read_choice:
        mov     r5,#REPORT_FROM
        call    read_report
        store   from
        call    read_report
        store   to
        call    read_report
        store   promotion
        ret

; Depth, best move and score. If the module finishes another depth meanwhile, it is all shown again.
show_report:
        call    read_choice
        call    read_report
        mov     r2,a
        call    read_report
        mov     r3,a
        mov     r0,#message - 1
        mov     r6,#NOTICE
        load    depth
        call    print_number
        call    print_space
        mov     r6,#TYPED
        mov     r1,#from
        call    print_move
        call    print_space
        mov     r6,#NOTICE
        jmp     print_score
