#ifdef __linux__
#define _GNU_SOURCE
#include "CSystem.h"

#include <sched.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/xattr.h>

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

#define FICLONE _IOW(0x94, 9, int)

typedef struct {
    char path[40];
} proc_link;

static proc_link link_to(int descriptor) {
    proc_link link;
    snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", descriptor);
    return link;
}

int dp_no_attribute(void) { return ENODATA; }
const char *dp_error_text(int code, char *buffer, size_t size) { return strerror_r(code, buffer, size); }

int dp_reopen_for_writing(int descriptor) {
    int writer = dp_open(AT_FDCWD, link_to(descriptor).path, O_RDWR, 0);
    if (writer < 0) return -1;
    int result = dup3(writer, descriptor, O_CLOEXEC), cause = errno;
    close(writer);
    errno = cause;
    return result;
}

ssize_t dp_send(int descriptor, const void *bytes, size_t count) {
    // The signal goes to this thread, so it can be held back and taken here without a change to the process's handler.
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    ssize_t written = write(descriptor, bytes, count);
    int cause = errno;
    if (written < (ssize_t)count) sigtimedwait(&broken, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written;
}

int dp_open_unnamed(int folder) { return dp_open(folder, ".", O_TMPFILE | O_RDWR, 0600); }
int dp_search_flags(void) { return O_PATH | O_DIRECTORY; }

int dp_open_below(int folder, const char *path, int flags) {
#if defined(RESOLVE_BENEATH) && defined(SYS_openat2)
    struct open_how how = {.flags = (uint64_t)(flags | O_CLOEXEC), .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
#else
    errno = ENOSYS;
    return -1;
#endif
}

static dp_time time_of(struct statx_timestamp time) { return (dp_time){time.tv_sec, (int32_t)time.tv_nsec}; }

int dp_stat(int folder, const char *name, dp_status *status) {
    struct statx found;
    unsigned wanted = STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT, wanted, &found)) return -1;
    *status = (dp_status){
        .device = makedev(found.stx_dev_major, found.stx_dev_minor),
        .mount = found.stx_mask & STATX_MNT_ID ? found.stx_mnt_id : 0,
        .inode = found.stx_ino,
        .size = (int64_t)found.stx_size,
        .mode = found.stx_mode,
        .links = found.stx_nlink,
        .user = found.stx_uid,
        .group = found.stx_gid,
        .flags = found.stx_attributes & STATX_ATTR_NODUMP ? DP_FLAG_NO_DUMP : 0,
        .modified = time_of(found.stx_mtime),
        .changed = time_of(found.stx_ctime),
        .accessed = time_of(found.stx_atime),
        .born = found.stx_mask & STATX_BTIME ? time_of(found.stx_btime) : (dp_time){0, 0},
    };
    return 0;
}

// Before Linux 5.8, syncfs succeeds whatever became of the writes.
static bool syncfs_reports_errors(void) {
    static _Atomic int version;
    struct utsname system;
    int major, minor;
    if (!version && !uname(&system) && sscanf(system.release, "%d.%d", &major, &minor) == 2)
        version = major * 1000 + minor;
    return version >= 5008;
}

int dp_file_system(int descriptor, dp_traits *traits) {
    struct statfs found;
    if (fstatfs(descriptor, &found)) return -1;
    switch ((uint32_t)found.f_type) {
    case 0xEF53:     // ext2, ext3, ext4
    case 0x58465342: // XFS
    case 0x9123683E: // Btrfs
    case 0xF2F52010: // F2FS
    case 0x2FC12FC1: // ZFS
    case 0x01021994: // tmpfs
        *traits = (dp_traits){.stable_inodes = true, .local = true, .syncs_whole = true};
        break;
    case 0x6969: // NFS
        *traits = (dp_traits){.stable_inodes = true};
        break;
    case 0x794C7630: // overlayfs, whose syncfs succeeds although the upper layer failed to write
        *traits = (dp_traits){.local = true};
        break;
    default:
        *traits = (dp_traits){0};
    }
    traits->syncs_whole &= syncfs_reports_errors();
    return 0;
}

ssize_t dp_path(int descriptor, char *buffer, size_t size) { return readlink(link_to(descriptor).path, buffer, size); }

int dp_rename_exchange(int from_folder, const char *from, int to_folder, const char *to) {
    return renameat2(from_folder, from, to_folder, to, RENAME_EXCHANGE);
}

int dp_rename_exclusive(int from_folder, const char *from, int to_folder, const char *to) {
    return renameat2(from_folder, from, to_folder, to, RENAME_NOREPLACE);
}

int dp_clone(int source, int destination) { return ioctl(destination, FICLONE, source); }
int dp_sync(int descriptor) { return fsync(descriptor); }
int dp_sync_file_system(int descriptor) { return syncfs(descriptor); }

void dp_start_writeback(int descriptor, int64_t offset, int64_t length) {
    sync_file_range(descriptor, offset, length, SYNC_FILE_RANGE_WRITE);
}

// Each opening of a file hears of a write error once, so the caller's descriptor still will.
void dp_sync_early(int descriptor) {
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int own = dp_open(AT_FDCWD, link, O_RDONLY | O_NONBLOCK, 0);
    if (own < 0) return;
    fdatasync(own);
    close(own);
}

long dp_core_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
}

// Linux 6.13 has this call, which is quicker than a path through /proc. Most files are asked for their list alone.
#define LISTXATTRAT 465

ssize_t dp_list_attributes(int descriptor, const char *item, char *buffer, size_t size) {
    if (!*item) return flistxattr(descriptor, buffer, size);
    ssize_t result = syscall(LISTXATTRAT, descriptor, item, AT_SYMLINK_NOFOLLOW, buffer, size);
    if (result >= 0 || (errno != ENOSYS && errno != EPERM)) return result;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", link_to(descriptor).path, item);
    return llistxattr(path, buffer, size);
}

ssize_t dp_get_attribute(int descriptor, const char *item, const char *name, void *buffer, size_t size) {
    if (!*item) return fgetxattr(descriptor, name, buffer, size);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", link_to(descriptor).path, item);
    return lgetxattr(path, name, buffer, size);
}

int dp_set_attribute(int descriptor, const char *name, const void *value, size_t size) {
    return fsetxattr(descriptor, name, value, size, 0);
}

int dp_remove_attribute(int descriptor, const char *name) { return fremovexattr(descriptor, name); }

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE_SELF | IN_MOVE_SELF)

int dp_events_open(void) { return inotify_init1(IN_NONBLOCK | IN_CLOEXEC); }

int dp_events_watch(int events, int folder) {
    uint32_t wanted = NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_EXCL_UNLINK;
    return inotify_add_watch(events, link_to(folder).path, wanted);
}

void dp_events_unwatch(int events, int watch) { inotify_rm_watch(events, watch); }

void dp_events_read(int events, void *context, dp_event_visitor visit) {
    _Alignas(struct inotify_event) char buffer[32768];
    ssize_t length = read(events, buffer, sizeof buffer);
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + at);
        int flags = (event->mask & NAME_EVENTS ? DP_EVENT_NAME : 0) | (event->mask & IN_ISDIR ? DP_EVENT_FOLDER : 0) |
                    (event->mask & IN_IGNORED ? DP_EVENT_ENDED : 0) |
                    (event->mask & IN_Q_OVERFLOW ? DP_EVENT_OVERFLOW : 0);
        visit(context, event->wd, event->len ? event->name : NULL, flags);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

// Since Linux 6.13, a file that changes just after a stat gets the exact time, and from then on no file on any file
// system gets an earlier one. So stamping a scratch file moves the clock on, and saves the wait for its next tick.
dp_time dp_file_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int scratch = memfd_create("docpkg-clock", MFD_CLOEXEC);
    if (scratch >= 0) {
        struct stat found;
        if (!fstat(scratch, &found) && !futimens(scratch, NULL) && !fstat(scratch, &found)) now = found.st_ctim;
        close(scratch);
    }
    return (dp_time){now.tv_sec, (int32_t)now.tv_nsec};
}
#endif
