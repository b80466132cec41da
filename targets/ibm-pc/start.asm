; Start-up under DOS or from the floppy's boot sector, and all that reaches outside the program's segment.
; Both loaders enter at 100h, and leave an instruction that ends the program at 0 and the end of memory at 2.
; Compiled code counts on BH and BP, so the functions here keep them.

        cpu 8086
        extern main, ply_init, ply_stack_top
        global peek, poke, video, equipment, has_key, read_key
        global has_dos, dos, file_attributes, leave_program
        global spare_segment, spare_paragraphs, wipe_spare

MEMORY_TOP      equ 2
DOS_EXIT        equ 20CDh               ; int 20h
PARAGRAPHS      equ MEMORY_END/16
; The memory above the program: at least 8 KB, and no more than 512 KB are of use.
LEAST_SPARE     equ 200h
MOST_SPARE      equ 8000h

        org 100h
start:  cld
        cmp word [0],DOS_EXIT
        jne .memory
        mov ah,30h                      ; DOS 1 answers 0, and has none of the file calls
        int 21h
        mov [dos_version],al
        mov dx,ignore_break
        mov ax,2523h
        int 21h
        mov dx,disk_error
        mov ax,2524h
        int 21h
.memory:
        mov ax,cs
        add ax,PARAGRAPHS
        mov cx,[MEMORY_TOP]
        sub cx,ax
        jb refuse
        cmp cx,LEAST_SPARE
        jb refuse
        cmp cx,MOST_SPARE
        jb .fits
        mov cx,MOST_SPARE
.fits:  mov [spare_size],cx
        mov sp,ply_stack_top
        mov ah,0Fh
        int 10h
        mov [old_mode],al
        call wipe_spare
        call ply_init
        call main
        jmp short exit

refuse: mov si,needs_memory
.next:  lodsb
        push si
        mov ah,0Eh
        mov bx,7
        int 10h
        pop si
        cmp si,needs_memory_end
        jne .next
        cmp word [0],DOS_EXIT
        je exit
.stay:  jmp short .stay                 ; a restart would wipe the message

; leave_program(): gives the screen back as it was found. DOS restores the two vectors.
leave_program:
        mov al,[old_mode]
        mov ah,0
        int 10h
exit:   xor ax,ax
        jmp ax

; A disk error would put "Abort, Retry?" over the board, and Abort would lose the game. The call fails instead.
disk_error:
        mov al,3
        cmp byte [cs:dos_version],3
        jae ignore_break
        add sp,6                        ; DOS 2 has no such answer: return to the program past it
        pop ax
        pop bx
        pop cx
        pop dx
        pop si
        pop di
        mov bp,sp
        or byte [bp+10],1               ; the carry among its flags
        pop bp
        pop ds
        pop es
ignore_break:
        iret

; peek(segment: u16, offset: u16) -> u16
peek:   mov es,ax
        mov di,dx
        mov ax,[es:di]
        ret

; poke(segment: u16, offset: u16, word: u16)
poke:   mov es,ax
        mov di,dx
        mov [es:di],cx
        ret

; video(ax: u16, cx: u16)
video:  push bx
        push bp
        mov cx,dx
        int 10h
        pop bp
        pop bx
        cld
        ret

; equipment() -> u8
equipment:
        int 11h
        ret

; has_key() -> bool
has_key:
        mov ah,1
        int 16h
        mov al,0
        jz .none
        inc ax
.none:  ret

; read_key() -> u16
read_key:
        mov ah,0
        int 16h
        ret

; has_dos() -> bool
has_dos:
        cmp byte [dos_version],2
        sbb al,al
        inc ax
        ret

; dos(ax: u16, dx: u16, cx: u16, bx_and_di: u16) -> u16, which is FFFFh if the call has failed.
dos:    push ds
        pop es
        push bx
        mov bx,si
        mov di,si
        int 21h
        pop bx
        sbb dx,dx
        or ax,dx
        ret

; file_attributes(name: u16) -> u16, likewise.
file_attributes:
        xchg ax,dx
        mov ax,4300h
        int 21h
        sbb ax,ax
        or ax,cx
        ret

; spare_segment() -> u16
spare_segment:
        mov ax,cs
        add ax,PARAGRAPHS
        ret

; spare_paragraphs() -> u16
spare_paragraphs:
        mov ax,[spare_size]
        ret

; wipe_spare(), in pieces of up to 32 KB.
wipe_spare:
        call spare_segment
        xchg ax,dx
        mov si,[spare_size]
.piece: mov cx,800h
        cmp cx,si
        jb .whole
        mov cx,si
.whole: mov es,dx
        add dx,cx
        sub si,cx
        shl cx,1
        shl cx,1
        shl cx,1
        xor ax,ax
        xor di,di
        rep stosw
        test si,si
        jnz .piece
        ret

spare_size:     dw 0
dos_version:    db 0
old_mode:       db 0
needs_memory:   db "This program needs more memory.",13,10
needs_memory_end:
