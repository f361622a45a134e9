/* For LD_PRELOAD: a disk on which each flush takes DELAY_MS longer. */
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
    usleep(DELAY_MS * 1000);
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    usleep(DELAY_MS * 1000);
    return syscall(SYS_fdatasync, file);
}
