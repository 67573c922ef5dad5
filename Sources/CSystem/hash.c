#include "CHash.h"

#ifdef __APPLE__
#include <CommonCrypto/CommonDigest.h>

_Static_assert(sizeof(CC_SHA256_CTX) <= sizeof(dp_sha256), "the state must fit");

void dp_sha256_start(dp_sha256 *state) { CC_SHA256_Init((CC_SHA256_CTX *)state); }

void dp_sha256_add(dp_sha256 *state, const void *bytes, size_t count) {
    // CommonCrypto counts in 32 bits.
    for (size_t done = 0, part; done < count; done += part) {
        part = count - done < 1 << 30 ? count - done : 1 << 30;
        CC_SHA256_Update((CC_SHA256_CTX *)state, (const char *)bytes + done, (CC_LONG)part);
    }
}

void dp_sha256_finish(dp_sha256 state, void *hash) { CC_SHA256_Final(hash, (CC_SHA256_CTX *)&state); }
#else
#include <nettle/sha2.h>
#include <nettle/version.h>

_Static_assert(sizeof(struct sha256_ctx) <= sizeof(dp_sha256), "the state must fit");

void dp_sha256_start(dp_sha256 *state) { sha256_init((struct sha256_ctx *)state); }

void dp_sha256_add(dp_sha256 *state, const void *bytes, size_t count) {
    if (count) sha256_update((struct sha256_ctx *)state, count, bytes);
}

void dp_sha256_finish(dp_sha256 state, void *hash) {
#if NETTLE_VERSION_MAJOR < 4
    sha256_digest((struct sha256_ctx *)&state, SHA256_DIGEST_SIZE, hash);
#else
    sha256_digest((struct sha256_ctx *)&state, hash);
#endif
}
#endif
