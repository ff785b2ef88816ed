task: |
  Let `parse_size` accept an optional unit straight after the digits: K, M or G in either case (powers of 1024), so that
  "4k" is 4096. Nothing may follow the unit. The guarantees in size.h must hold for the new forms too.
files:
  size.h: |
    #ifndef SIZE_H
    #define SIZE_H
    #include <stdint.h>

    enum size_status { SIZE_OK, SIZE_INVALID, SIZE_TOO_BIG };

    /* Parses a decimal byte count, without sign or spaces. *out is written only on SIZE_OK.
     * Malformed text is always SIZE_INVALID; a well-formed size above UINT64_MAX is SIZE_TOO_BIG. */
    enum size_status parse_size(const char *text, uint64_t *out);
    #endif
  size.c: |
    #include <string.h>
    #include "size.h"

    enum size_status parse_size(const char *text, uint64_t *out)
    {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || text[digits] != '\0')
            return SIZE_INVALID;

        uint64_t value = 0;
        for (size_t i = 0; i < digits; i++) {
            unsigned digit = (unsigned)(text[i] - '0');
            if (value > (UINT64_MAX - digit) / 10)
                return SIZE_TOO_BIG;
            value = value * 10 + digit;
        }
        *out = value;
        return SIZE_OK;
    }
check: cc -o hidden_test hidden_test.c size.c && ./hidden_test
tests:
  hidden_test.c: |
    #include <assert.h>
    #include "size.h"

    static int gives(const char *text, enum size_status status, uint64_t expected)
    {
        uint64_t value = 77;
        return parse_size(text, &value) == status && value == expected;
    }

    int main(void)
    {
        assert(gives("18446744073709551615", SIZE_OK, UINT64_MAX));
        assert(gives("4k", SIZE_OK, 4096) && gives("010K", SIZE_OK, 10240));
        assert(gives("3M", SIZE_OK, 3145728) && gives("0m", SIZE_OK, 0));
        assert(gives("8g", SIZE_OK, UINT64_C(8) << 30));
        assert(gives("17179869183G", SIZE_OK, UINT64_C(17179869183) << 30));
        assert(gives("17179869184G", SIZE_TOO_BIG, 77) && gives("40000000000G", SIZE_TOO_BIG, 77));
        const char *bad[] = {"", "K", "4KB", "4 K", "-1K", "1.5M", "2T", "99999999999999999999Kx"};
        for (unsigned i = 0; i < sizeof bad / sizeof *bad; i++)
            assert(gives(bad[i], SIZE_INVALID, 77));
        return 0;
    }
solution:
  size.c: |
    #include <string.h>
    #include "size.h"

    enum size_status parse_size(const char *text, uint64_t *out)
    {
        size_t digits = strspn(text, "0123456789");
        const char *end = text + digits;
        unsigned shift = 0;
        switch (*end) {
        case 'K': case 'k': shift = 10; end++; break;
        case 'M': case 'm': shift = 20; end++; break;
        case 'G': case 'g': shift = 30; end++; break;
        }
        if (digits == 0 || *end != '\0')
            return SIZE_INVALID;

        uint64_t value = 0;
        for (size_t i = 0; i < digits; i++) {
            unsigned digit = (unsigned)(text[i] - '0');
            if (value > (UINT64_MAX - digit) / 10)
                return SIZE_TOO_BIG;
            value = value * 10 + digit;
        }
        if (value > UINT64_MAX >> shift)
            return SIZE_TOO_BIG;
        *out = value << shift;
        return SIZE_OK;
    }
