// Apple's variants. `make check-apple` compiles them.
#ifdef __APPLE__
#include "CSystem.h"

#include <sys/attr.h>
#include <sys/clonefile.h>
#include <sys/param.h>
#include <sys/xattr.h>

static int unsupported(void) {
    errno = ENOTSUP;
    return -1;
}

int dp_no_attribute(void) { return ENOATTR; }

const char *dp_error_text(int code, char *buffer, size_t size) {
    // It writes a text for a code that it does not know, too.
    (void)strerror_r(code, buffer, size);
    return buffer;
}

int dp_reopen_for_writing(int descriptor) { return unsupported(); }

ssize_t dp_send(int descriptor, const void *bytes, size_t count) {
    // The caller's descriptor shares this setting, so it is put back.
    bool signals = fcntl(descriptor, F_GETNOSIGPIPE) == 0;
    if (signals) fcntl(descriptor, F_SETNOSIGPIPE, 1);
    ssize_t written = write(descriptor, bytes, count);
    int cause = errno;
    if (signals) fcntl(descriptor, F_SETNOSIGPIPE, 0);
    errno = cause;
    return written;
}

int dp_open_unnamed(int folder) { return unsupported(); }
int dp_open_below(int folder, const char *path, int flags) { return dp_open(folder, path, flags | O_NOFOLLOW_ANY, 0); }
int dp_search_flags(void) { return O_SEARCH; }

static dp_time time_of(struct timespec time) { return (dp_time){time.tv_sec, (int32_t)time.tv_nsec}; }

int dp_stat(int folder, const char *name, dp_status *status) {
    struct stat found;
    if (*name ? fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) : fstat(folder, &found)) return -1;
    *status = (dp_status){
        .device = (uint64_t)found.st_dev,
        .mount = (uint64_t)found.st_dev,
        .inode = found.st_ino,
        .size = found.st_size,
        .mode = found.st_mode,
        .links = found.st_nlink,
        .user = found.st_uid,
        .group = found.st_gid,
        .flags = (found.st_flags & SF_DATALESS ? DP_FLAG_DATALESS : 0) | (found.st_flags & UF_NODUMP ? DP_FLAG_NO_DUMP : 0),
        .modified = time_of(found.st_mtimespec),
        .changed = time_of(found.st_ctimespec),
        .accessed = time_of(found.st_atimespec),
        .born = time_of(found.st_birthtimespec),
    };
    return 0;
}

ssize_t dp_path(int descriptor, char *buffer, size_t size) {
    if (size < MAXPATHLEN) return unsupported();
    return fcntl(descriptor, F_GETPATH, buffer) ? -1 : (ssize_t)strlen(buffer);
}

int dp_rename_exchange(int from_folder, const char *from, int to_folder, const char *to) {
    return renameatx_np(from_folder, from, to_folder, to, RENAME_SWAP);
}

int dp_rename_exclusive(int from_folder, const char *from, int to_folder, const char *to) {
    return renameatx_np(from_folder, from, to_folder, to, RENAME_EXCL);
}

/// Gives a clone what a file has that was just made with `mode`, in place of its source's attributes.
static int make_plain(int clone, mode_t mode) {
    char names[4096];
    ssize_t length = flistxattr(clone, names, sizeof names, 0);
    // Those that the system keeps for itself refuse to go.
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) fremovexattr(clone, names + at, 0);
    return length < 0 || fchflags(clone, 0) || fchmod(clone, mode) || futimens(clone, NULL) ? -1 : 0;
}

// fclonefileat makes a new file. That is made beside the empty one, and takes its name and its descriptor's number.
// After any failure before the rename, the empty file is as it was, and the caller copies.
int dp_clone(int source, int destination) {
    struct stat from, empty, named;
    char path[MAXPATHLEN], fresh[MAXPATHLEN + 40];
    if (fstat(source, &from) || fstat(destination, &empty) || fcntl(destination, F_GETPATH, path) || lstat(path, &named))
        return unsupported();
    // A clone has its source's flags, so that of a locked file could not be renamed, nor a compressed one made plain.
    bool is_plain = !(from.st_flags & ~(uint32_t)(UF_HIDDEN | UF_NODUMP | UF_TRACKED));
    if (!is_plain || named.st_ino != empty.st_ino || named.st_dev != empty.st_dev) return unsupported();
    snprintf(fresh, sizeof fresh, "%.*s/.docpkg-clone-%llu", (int)(strrchr(path, '/') - path), path, empty.st_ino);
    if (fclonefileat(source, AT_FDCWD, fresh, CLONE_NOOWNERCOPY)) return unsupported();
    int clone = chmod(fresh, 0600) ? -1 : dp_open(AT_FDCWD, fresh, O_RDWR | O_NOFOLLOW, 0);
    if (clone < 0 || make_plain(clone, empty.st_mode & 07777) || rename(fresh, path)) {
        if (clone >= 0) close(clone);
        unlink(fresh);
        return unsupported();
    }
    bool failed = dup2(clone, destination) < 0 || fcntl(destination, F_SETFD, FD_CLOEXEC);
    close(clone);
    // The descriptor may be of a file without a name by now, so the caller must not go on to copy into it.
    errno = EIO;
    return failed ? -1 : 0;
}

int dp_sync(int descriptor) {
    if (!fcntl(descriptor, F_FULLFSYNC)) return 0;
    // Only local file systems have it, and the others refuse in several ways. The caller forgives a refusal.
    bool refused = errno == ENOTSUP || errno == EOPNOTSUPP || errno == EINVAL || errno == ENOTTY || errno == ENOSYS;
    return refused ? fsync(descriptor) : -1;
}

int dp_sync_file_system(int descriptor) { return unsupported(); }

void dp_start_writeback(int descriptor, int64_t offset, int64_t length) {}

void dp_sync_early(int descriptor) {}

long dp_core_count(void) { return sysconf(_SC_NPROCESSORS_ONLN); }

// Without events, watching falls back on polling.
int dp_events_open(void) { return unsupported(); }
int dp_events_watch(int events, int folder) { return unsupported(); }
void dp_events_unwatch(int events, int watch) {}
void dp_events_read(int events, void *context, dp_event_visitor visit) {}

dp_time dp_file_clock(void) { return dp_now(); }
#endif
