// The calls that Swift's C library module hides, or that Linux and Apple's systems spell differently.
// Unless it says otherwise, each returns -1 and sets errno on failure.
#ifndef CSYSTEM_H
#define CSYSTEM_H

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "CHash.h"
#include "CIsolation.h"
#include "CProcess.h"
#include "CSQLite.h"

typedef struct {
    int64_t seconds;
    int32_t nanoseconds;
} dp_time;

#define DP_FLAG_DATALESS 1
#define DP_FLAG_NO_DUMP 2

typedef struct {
    uint64_t device, mount, inode;
    int64_t size;
    uint32_t mode, links, user, group;
    uint8_t flags;
    dp_time modified, changed, born, accessed;
} dp_status;

typedef struct {
    /// An inode number names the same file for as long as the file lasts.
    bool stable_inodes;
    /// Only this machine's kernel changes its files.
    bool local;
    /// dp_sync_file_system reaches the device, and reports a write that failed.
    bool syncs_whole;
} dp_traits;

/// Receives one folder entry. `format` is the S_IFMT part of its mode, or 0 where the file system does not say.
typedef void (*dp_entry_visitor)(void *context, const char *name, uint64_t inode, uint32_t format);

int dp_errno(void);
/// The errno for an extended attribute that is not there.
int dp_no_attribute(void);
/// The text for an errno, which may be in `buffer`. Unlike strerror, any thread may call it.
const char *dp_error_text(int code, char *buffer, size_t size);
/// How many cores this process may run on.
long dp_core_count(void);
int dp_open(int folder, const char *name, int flags, uint32_t mode);
/// Opens the end of a relative path that has no symlink in it. A kernel that cannot promise that refuses.
int dp_open_below(int folder, const char *path, int flags);
int dp_duplicate(int descriptor);
/// Opens the same file again to read and write, under the same number.
int dp_reopen_for_writing(int descriptor);
/// Writes to a stream. Where nobody reads it, that fails with EPIPE and raises no signal.
ssize_t dp_send(int descriptor, const void *bytes, size_t count);
/// Makes a file without a name.
int dp_open_unnamed(int folder);
/// The flags that open a folder to reach what is in it, without the right to list it.
int dp_search_flags(void);
/// Never follows a symlink. An empty name means the descriptor itself.
int dp_stat(int folder, const char *name, dp_status *status);
int dp_list(int folder, void *context, dp_entry_visitor visit);
#ifdef __linux__
int dp_file_system(int descriptor, dp_traits *traits);
#endif
/// Writes the present path of an open item, and returns its length.
ssize_t dp_path(int descriptor, char *buffer, size_t size);

int dp_rename_exchange(int from_folder, const char *from, int to_folder, const char *to);
int dp_rename_exclusive(int from_folder, const char *from, int to_folder, const char *to);
int dp_clone(int source, int destination);
/// Makes the item last. On Apple's systems that goes for all that fsync has handed to the same drive, too.
int dp_sync(int descriptor);
/// Only a hint: it does not wait for the disk, and leaves errors for the next sync to report.
void dp_start_writeback(int descriptor, int64_t offset, int64_t length);
/// The same, but it waits until the disk has emptied its cache.
void dp_sync_early(int descriptor);
int dp_sync_file_system(int descriptor);
/// Sets the modification time of `name`, or of the descriptor itself where it is empty.
int dp_set_modified(int folder, const char *name, dp_time time);
int dp_set_accessed(int descriptor, int64_t seconds);

/// How the names start under which Apple's access lists, flags and creation dates appear as extended attributes. They
/// sort before the real ones, and so are set after them.
#define DP_PSEUDO_ATTRIBUTE "!docpkg."

/// These two are about `item` in the open folder, or about the descriptor itself where that is empty.
ssize_t dp_list_attributes(int descriptor, const char *item, char *buffer, size_t size);
ssize_t dp_get_attribute(int descriptor, const char *item, const char *name, void *buffer, size_t size);
int dp_set_attribute(int descriptor, const char *name, const void *value, size_t size);
int dp_remove_attribute(int descriptor, const char *name);

#define DP_EVENT_NAME 1
#define DP_EVENT_FOLDER 2
#define DP_EVENT_ENDED 4
#define DP_EVENT_OVERFLOW 8

/// Receives one event. `name` is NULL for the watched folder itself.
typedef void (*dp_event_visitor)(void *context, int watch, const char *name, int flags);

int dp_events_open(void);
int dp_events_watch(int events, int folder);
void dp_events_unwatch(int events, int watch);
/// Hands over some of the events that wait, without blocking.
void dp_events_read(int events, void *context, dp_event_visitor visit);

dp_time dp_now(void);
/// The clock that the kernel stamps files with. It may lag dp_now by up to one tick.
dp_time dp_file_clock(void);

#endif
