// Apple's variants. They are untested.
#ifdef __APPLE__
#include "CSystem.h"

#include <sys/mount.h>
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
        .modified = time_of(found.st_mtimespec),
        .changed = time_of(found.st_ctimespec),
        .born = time_of(found.st_birthtimespec),
    };
    return 0;
}

int dp_file_system(int descriptor, dp_traits *traits) {
    struct statfs found;
    if (fstatfs(descriptor, &found)) return -1;
    bool native = !strcmp(found.f_fstypename, "apfs") || !strcmp(found.f_fstypename, "hfs");
    *traits = (dp_traits){.stable_inodes = native, .local = native};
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

// clonefile makes the destination itself, so it cannot fill one that is open.
int dp_clone(int source, int destination) { return unsupported(); }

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

static int path_of(int folder, const char *item, char path[2 * MAXPATHLEN]) {
    if (fcntl(folder, F_GETPATH, path)) return -1;
    snprintf(path + strlen(path), MAXPATHLEN, "/%s", item);
    return 0;
}

ssize_t dp_list_attributes(int descriptor, const char *item, char *buffer, size_t size) {
    char path[2 * MAXPATHLEN];
    if (!*item) return flistxattr(descriptor, size ? buffer : NULL, size, 0);
    return path_of(descriptor, item, path) ? -1 : listxattr(path, size ? buffer : NULL, size, XATTR_NOFOLLOW);
}

ssize_t dp_get_attribute(int descriptor, const char *item, const char *name, void *buffer, size_t size) {
    char path[2 * MAXPATHLEN];
    if (!*item) return fgetxattr(descriptor, name, size ? buffer : NULL, size, 0, 0);
    return path_of(descriptor, item, path) ? -1 : getxattr(path, name, size ? buffer : NULL, size, 0, XATTR_NOFOLLOW);
}

int dp_set_attribute(int descriptor, const char *name, const void *value, size_t size) {
    return fsetxattr(descriptor, name, value, size, 0, 0);
}

int dp_remove_attribute(int descriptor, const char *name) { return fremovexattr(descriptor, name, 0); }

// Without events, watching falls back on polling.
int dp_events_open(void) { return unsupported(); }
int dp_events_watch(int events, int folder) { return unsupported(); }
void dp_events_unwatch(int events, int watch) {}
void dp_events_read(int events, void *context, dp_event_visitor visit) {}

dp_time dp_file_clock(void) { return dp_now(); }
#endif
