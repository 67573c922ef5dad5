#define _GNU_SOURCE
#include "CSystem.h"

int dp_errno(void) { return errno; }

int dp_open(int folder, const char *name, int flags, uint32_t mode) {
    // O_NONBLOCK is there for FIFOs, but it also refuses a file on which a server holds a lease. The refusal asks for
    // the lease back, and the kernel takes it after 45 seconds by default.
    for (int tries = 0;; tries++) {
        int opened = openat(folder, name, flags | O_CLOEXEC | O_NOCTTY, (mode_t)mode);
        if (opened >= 0 || errno != EWOULDBLOCK || tries == 5000) return opened;
        nanosleep(&(struct timespec){.tv_nsec = 10 * 1000 * 1000}, NULL);
    }
}

int dp_duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

int dp_list(int folder, void *context, dp_entry_visitor visit) {
    // A descriptor of its own has a position of its own, so two threads can list one folder.
    int own = dp_open(folder, ".", O_RDONLY | O_DIRECTORY, 0);
    if (own < 0) return -1;
    DIR *stream = fdopendir(own);
    if (!stream) {
        int cause = errno;
        close(own);
        errno = cause;
        return -1;
    }
    struct dirent *entry;
    while ((errno = 0, entry = readdir(stream))) {
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
            visit(context, entry->d_name, entry->d_ino, DTTOIF(entry->d_type));
    }
    int cause = errno;
    closedir(stream);
    errno = cause;
    return cause ? -1 : 0;
}

int dp_set_modified(int folder, const char *name, dp_time time) {
    // Some FUSE file systems ignore a request that leaves the access time out.
    struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_sec = time.seconds, .tv_nsec = time.nanoseconds}};
    return *name ? utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) : futimens(folder, times);
}

int dp_set_accessed(int descriptor, int64_t seconds) {
    struct timespec times[2] = {{.tv_sec = seconds}, {.tv_nsec = UTIME_OMIT}};
    return futimens(descriptor, times);
}

dp_time dp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (dp_time){now.tv_sec, (int32_t)now.tv_nsec};
}
