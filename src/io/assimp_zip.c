// Checks each member of a ZIP archive, such as 3MF, against its headers and its checksum.
#include "io/assimp.h"

#include <libdeflate.h>

// Offsets within a member's own header, its entry in the list, and the record that ends the list.
enum { MEMBER_FLAGS = 6, MEMBER_METHOD = 8, MEMBER_CRC = 14 };
enum { MEMBER_NAME_LENGTH = 26, MEMBER_EXTRA_LENGTH = 28, MEMBER_NAME = 30 };
enum { ENTRY_METHOD = 10, ENTRY_CRC = 16, ENTRY_PACKED_SIZE = 20, ENTRY_SIZE = 24 };
enum { ENTRY_NAME_LENGTH = 28, ENTRY_EXTRA_LENGTH = 30, ENTRY_COMMENT_LENGTH = 32 };
enum { ENTRY_MEMBER = 42, ENTRY_NAME = 46 };
enum { END_COUNT = 10, END_LIST_SIZE = 12, END_LIST = 16, END_SIZE = 22 };

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8, DEFLATE_BEST_RATIO = 1032 };

// Zero past the end of the file.
static size_t zip_number(const FileData *file, size_t at, size_t width) {
    size_t value = 0;
    if (at + width > file->size) return 0;
    while (width-- > 0) value = value << 8 | file->bytes[at + width];
    return value;
}

static bool zip_holds(const FileData *file, size_t at, const char *signature) {
    return at + 4 <= file->size && memcmp(file->bytes + at, signature, 4) == 0;
}

static bool inflates_to_crc(Loader *loader, const uint8_t *packed, size_t packed_size, size_t size,
                            size_t crc) {
    if (size / DEFLATE_BEST_RATIO > packed_size) return false;
    uint8_t *bytes = lm_allocate(loader->context, size, 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!bytes || !inflater) load_out_of_memory(loader);
    bool sound = loader->status == LIMN_OK &&
                 !libdeflate_deflate_decompress(inflater, packed, packed_size, bytes, size, NULL) &&
                 libdeflate_crc32(0, bytes, size) == crc;
    libdeflate_free_decompressor(inflater);
    lm_free(loader->context, bytes);
    return sound;
}

// Where ZIP64 moves the numbers elsewhere, the member is taken on trust.
static bool is_sound_zip_member(Loader *loader, size_t entry) {
    const FileData *file = &loader->file;
    size_t at = zip_number(file, entry + ENTRY_MEMBER, 4);
    size_t size = zip_number(file, entry + ENTRY_SIZE, 4);
    size_t packed_size = zip_number(file, entry + ENTRY_PACKED_SIZE, 4);
    size_t method = zip_number(file, entry + ENTRY_METHOD, 2);
    size_t crc = zip_number(file, entry + ENTRY_CRC, 4);
    size_t name_length = zip_number(file, entry + ENTRY_NAME_LENGTH, 2);
    if (at == UINT32_MAX || size == UINT32_MAX || packed_size == UINT32_MAX) return true;

    size_t start = at + MEMBER_NAME + name_length + zip_number(file, at + MEMBER_EXTRA_LENGTH, 2);
    if (!zip_holds(file, at, "PK\3\4") || start + packed_size > file->size ||
        zip_number(file, at + MEMBER_METHOD, 2) != method ||
        zip_number(file, at + MEMBER_NAME_LENGTH, 2) != name_length ||
        memcmp(file->bytes + at + MEMBER_NAME, file->bytes + entry + ENTRY_NAME, name_length) != 0)
        return false;
    // The header repeats the checksum and both sizes, unless they follow the data.
    bool are_deferred = zip_number(file, at + MEMBER_FLAGS, 2) & 8;
    for (size_t i = 0; !are_deferred && i < 12; i += 4) {
        size_t repeated = zip_number(file, at + MEMBER_CRC + i, 4);
        if (repeated != zip_number(file, entry + ENTRY_CRC + i, 4) && repeated != UINT32_MAX)
            return false;
    }
    const uint8_t *packed = file->bytes + start;
    if (method == ZIP_STORED)
        return size == packed_size && libdeflate_crc32(0, packed, size) == crc;
    return method == ZIP_DEFLATED && inflates_to_crc(loader, packed, packed_size, size, crc);
}

limn_result lm_check_zip(Loader *loader) {
    const FileData *file = &loader->file;
    bool needs_model = lm_text_is(loader->format, "3mf");
    if (!zip_holds(file, 0, "PK\3\4") && !needs_model) return LIMN_OK;
    size_t end = file->size - LM_MIN(file->size, END_SIZE);
    while (end > 0 && !zip_holds(file, end, "PK\5\6")) end--;
    if (end == 0)
        return lm_load_fail(loader, LIMN_ERROR_FORMAT,
                            "not a ZIP archive, or one that is cut short");

    size_t entry = zip_number(file, end + END_LIST, 4),
           count = zip_number(file, end + END_COUNT, 2);
    if (entry == UINT32_MAX || count == UINT16_MAX) return LIMN_OK; // ZIP64
    size_t list_end = entry + zip_number(file, end + END_LIST_SIZE, 4);
    bool is_whole = list_end == end || zip_holds(file, list_end, "PK\6\6"); // ZIP64's own end
    for (size_t i = 0; i < count; i++) {
        size_t name_end = entry + ENTRY_NAME + zip_number(file, entry + ENTRY_NAME_LENGTH, 2);
        size_t next = name_end + zip_number(file, entry + ENTRY_EXTRA_LENGTH, 2) +
                      zip_number(file, entry + ENTRY_COMMENT_LENGTH, 2);
        if (!is_whole || !zip_holds(file, entry, "PK\1\2") || next > list_end)
            return lm_load_fail(loader, LIMN_ERROR_FORMAT, "the ZIP archive's list is damaged");
        Text name = {(char *)file->bytes + entry + ENTRY_NAME, (char *)file->bytes + name_end};
        if (!is_sound_zip_member(loader, entry))
            return lm_load_fail(loader, LIMN_ERROR_FORMAT, "'%.*s' in the ZIP archive is damaged",
                                LM_QUOTE(name));
        needs_model &= !lm_text_ends_with(name, ".model");
        entry = next;
    }
    if (!needs_model) return LIMN_OK;
    return lm_load_fail(loader, LIMN_ERROR_FORMAT, "the ZIP archive holds no 3MF model");
}
