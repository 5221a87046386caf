__flash = 0x00000000;
__flash_size = 4M;
__ram = 0x20000000;
__ram_size = 256K;
__stack_size = 16K;

INCLUDE picolibc.ld
