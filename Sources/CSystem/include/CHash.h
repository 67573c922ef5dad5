// SHA-256, from nettle on Linux and from CommonCrypto on Apple's systems.
#ifndef CHASH_H
#define CHASH_H

#include <stddef.h>
#include <stdint.h>

/// Room for either library's state, which may be copied.
typedef struct {
    uint64_t room[16];
} dp_sha256;

void dp_sha256_start(dp_sha256 *state);
void dp_sha256_add(dp_sha256 *state, const void *bytes, size_t count);
/// Writes the 32 bytes of the hash.
void dp_sha256_finish(dp_sha256 state, void *hash);

#endif
