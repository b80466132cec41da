; As much of a BIOS as MAME's IBM 5150 needs to boot a floppy through its real controller, for nasm.
; MAME's keyboards need vendors' ROMs, so the test leaves each key in KEY instead. -DMDA chooses that adapter.

        cpu 8086
        org 0E000h

KEY             equ 41Eh
DISK_DONE       equ 43Eh
TICKS           equ 46Ch

; Sends bytes to a port below 100h.
%macro send 2-*
  %xdefine port %1
  %rep %0-1
        mov al,%2
        out port,al
    %rotate 1
  %endrep
%endmacro

%macro command 1-*
  %rep %0
        mov al,%1
        call to_controller
    %rotate 1
  %endrep
%endmacro

%macro vector 2
        mov word [4*%1],%2
        mov [4*%1+2],cs
%endmacro

reset:  cli
        cld
        xor ax,ax
        mov ds,ax
        mov es,ax
        mov ss,ax
        mov sp,400h
        mov [KEY],ax
        mov [DISK_DONE],ax
        vector 08h,timer
        vector 0Eh,disk_interrupt
        vector 10h,video
        vector 11h,equipment
        vector 12h,memory_size
        vector 13h,disk
        vector 16h,keyboard
        vector 1Eh,drive_table
        send 63h,99h
        send 61h,0FCh
        send 0Dh,0              ; the DMA controller
        send 08h,0
        send 43h,36h            ; the tick
        send 40h,0,0
        send 20h,13h            ; the interrupt controller, with the tick and the disk
        send 21h,8,9,0BEh
        sti
.boot:  mov ah,0
        int 13h
        mov ax,0201h
        mov bx,7C00h
        mov cx,1
        cwd
        int 13h
        jc .boot
        jmp 0:7C00h

low_memory:
        dw 0

timer:  push ds
        mov ds,[cs:low_memory]
        inc word [TICKS]
        jmp short acknowledge
disk_interrupt:
        push ds
        mov ds,[cs:low_memory]
        mov byte [DISK_DONE],1
acknowledge:
        push ax
        send 20h,20h
        pop ax
        pop ds
        iret

memory_size:
        mov ax,640
        iret

keyboard:
        push ds
        mov ds,[cs:low_memory]
        test ah,ah
        mov ax,[KEY]
        jnz .look
        mov word [KEY],0
.look:  test ax,ax
        pop ds
        sti
        retf 2

%ifdef MDA
EQUIPMENT       equ 31h
CRTC            equ 3B4h
SCREEN          equ 0B000h
BLANK           equ 0720h
MODE_BITS       equ 29h
timing: db 97,80,82,15,25,6,25,25,2,13,32,0,0,0
%else
EQUIPMENT       equ 21h
CRTC            equ 3D4h
SCREEN          equ 0B800h
BLANK           equ 0
MODE_BITS       equ 0Ah
timing: db 56,40,45,10,127,6,100,112,2,1,32,0,0,0
%endif

equipment:
        mov ax,EQUIPMENT
        iret

; Sets the one mode that the program uses on this adapter, and ignores the other calls.
video:  test ah,ah
        jnz .done
        mov dx,CRTC
        xor si,si
.next:  mov ax,si
        mov ah,[cs:timing+si]
        out dx,ax
        inc si
        cmp si,14
        jne .next
        mov ax,SCREEN
        mov es,ax
        mov ax,BLANK
        xor di,di
        mov cx,2000h
        rep stosw
        mov dx,CRTC+4
        mov ax,3000h+MODE_BITS  ; and the bright palette
        out dx,ax
.done:  iret

disk:   sti
        push ds
        push bx
        push cx
        push dx
        push si
        mov ds,[cs:low_memory]
        test ah,ah
        jnz .read
        mov dx,3F2h
        mov al,10h
        out dx,al
        mov al,1Ch
        out dx,al
        call await_disk
%rep 4
        call sense
%endrep
        command 3,0CFh,2,7,0    ; timing, and to track 0
        call await_disk
        call sense
        clc
        jmp .done
.read:  mov ah,0                ; SI is the count of bytes less one
        xchg al,ah
        add ax,ax
        dec ax
        xchg ax,si
        push dx
        mov ax,es
        mov dx,16
        mul dx
        add bx,ax
        adc dl,0
        send 0Bh,46h
        send 0Ch,0
        send 04h,bl,bh
        send 81h,dl
        mov dx,si
        send 05h,dl,dh
        send 0Ah,2
        pop bx                  ; BH is the head
        mov bl,bh
        add bl,bl
        add bl,bl
        command 0Fh,bl,ch       ; seek
        call await_disk
        call sense
        push ds
        lds si,[4*1Eh]
        command 66h,bl,ch,bh,cl,2,[si+4],2Ah,0FFh
        pop ds
        call await_disk
        call from_controller
        mov ah,al
        mov cx,6
.rest:  call from_controller
        loop .rest
        and ah,0C0h
        neg ah                  ; sets the carry unless it is 0
.done:  pop si
        pop dx
        pop cx
        pop bx
        pop ds
        retf 2

await_disk:
        shr byte [DISK_DONE],1
        jnc await_disk
        ret

sense:  command 8
        call from_controller
        cmp al,80h
        jne from_controller
        ret

to_controller:
        mov ah,al
        call await_controller
        mov al,ah
        out dx,al
        ret

from_controller:
        call await_controller
        in al,dx
        ret

await_controller:
        mov dx,3F4h
.poll:  in al,dx
        test al,80h
        jz .poll
        inc dx
        ret

drive_table:
        db 0CFh,2,37,2,8,2Ah,0FFh,50h,0F6h,25,4

        times 1A6Eh-($-$$) db 0
        incbin "font.bin"
        times 1FF0h-($-$$) db 0
        jmp 0F000h:reset
        times 2000h-($-$$) db 0
