task: |
  Our serial port's ring buffer loses everything when a burst fills it. Fix it so that it behaves as ring.h describes.
  Keep the function signatures and RING_CAPACITY; you may change the struct.
files:
  ring.h: |
    #ifndef RING_H
    #define RING_H
    #include <stddef.h>

    #define RING_CAPACITY 12

    /* A first-in, first-out queue of up to RING_CAPACITY bytes. A zeroed struct is empty. */
    struct ring {
        unsigned char data[RING_CAPACITY];
        size_t head, tail;
    };

    size_t ring_size(const struct ring *r);
    /* Stores as many bytes as fit, never overwriting unread ones. Returns the number stored. */
    size_t ring_write(struct ring *r, const unsigned char *src, size_t n);
    /* Removes and returns the oldest byte, or returns -1 if there is none. */
    int ring_get(struct ring *r);
    #endif
  ring.c: |
    #include "ring.h"

    size_t ring_size(const struct ring *r)
    {
        return (r->tail - r->head) % RING_CAPACITY;
    }

    size_t ring_write(struct ring *r, const unsigned char *src, size_t n)
    {
        size_t stored = 0;
        while (stored < n && ring_size(r) < RING_CAPACITY) {
            r->data[r->tail] = src[stored++];
            r->tail = (r->tail + 1) % RING_CAPACITY;
        }
        return stored;
    }

    int ring_get(struct ring *r)
    {
        if (ring_size(r) == 0)
            return -1;
        int byte = r->data[r->head];
        r->head = (r->head + 1) % RING_CAPACITY;
        return byte;
    }
check: cc -o hidden_test hidden_test.c ring.c && ./hidden_test
tests:
  hidden_test.c: |
    #include <assert.h>
    #include "ring.h"

    int main(void)
    {
        struct ring r = {0};
        unsigned char next_in = 0, next_out = 0, burst[16];
        size_t held = 0;
        assert(RING_CAPACITY == 12);
        for (size_t round = 0; round < 500; round++) {
            size_t n = round * 7 % 17, fits = n < 12 - held ? n : 12 - held;
            for (size_t i = 0; i < n; i++)
                burst[i] = (unsigned char)(next_in + i);
            assert(ring_write(&r, burst, n) == fits);
            next_in += fits;
            held += fits;
            assert(ring_size(&r) == held);
            for (size_t i = 0; i < round % 13 && held; i++, held--)
                assert(ring_get(&r) == next_out++);
            assert(ring_size(&r) == held);
            if (!held)
                assert(ring_get(&r) == -1);
        }
        return 0;
    }
solution:
  ring.h: |
    #ifndef RING_H
    #define RING_H
    #include <stddef.h>

    #define RING_CAPACITY 12

    /* A first-in, first-out queue of up to RING_CAPACITY bytes. A zeroed struct is empty. */
    struct ring {
        unsigned char data[RING_CAPACITY];
        size_t head, count;
    };

    size_t ring_size(const struct ring *r);
    /* Stores as many bytes as fit, never overwriting unread ones. Returns the number stored. */
    size_t ring_write(struct ring *r, const unsigned char *src, size_t n);
    /* Removes and returns the oldest byte, or returns -1 if there is none. */
    int ring_get(struct ring *r);
    #endif
  ring.c: |
    #include "ring.h"

    size_t ring_size(const struct ring *r)
    {
        return r->count;
    }

    size_t ring_write(struct ring *r, const unsigned char *src, size_t n)
    {
        size_t stored = 0;
        while (stored < n && ring_size(r) < RING_CAPACITY) {
            r->data[(r->head + r->count) % RING_CAPACITY] = src[stored++];
            r->count++;
        }
        return stored;
    }

    int ring_get(struct ring *r)
    {
        if (ring_size(r) == 0)
            return -1;
        int byte = r->data[r->head];
        r->head = (r->head + 1) % RING_CAPACITY;
        r->count--;
        return byte;
    }
