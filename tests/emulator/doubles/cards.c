/* The machine's cards, and which of them CUDA_VISIBLE_DEVICES shows as which device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doubles.h"

enum { MOST_CARDS = 16 };

/* An entry is a card's number, or a start of its UUID that no other card's has. Else -1. */
static int find_card(const char *entry, size_t length, int cards)
{
    int found = -1, matches = 0;
    for (int card = 0; card < cards; card++) {
        char number[16], uuid[48];
        (void)snprintf(number, sizeof number, "%d", card);
        (void)snprintf(uuid, sizeof uuid, "GPU-%xeadbeef-0000-4000-8000-000000000000", card);
        if (strncmp(entry, "GPU-", 4) == 0
                ? strncmp(entry, uuid, length) == 0
                : length == strlen(number) && strncmp(entry, number, length) == 0) {
            found = card;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

/* The list ends before its first bad entry. */
static int list_cards(int visible[MOST_CARDS])
{
    const int cards = (int)emulated_setting("EMULATED_GPUS", 8);
    if (cards > MOST_CARDS)
        violation("at most %d GPUs are emulated", MOST_CARDS);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    int count = 0;
    for (; count < cards; count++) {
        const size_t length = list ? strcspn(list, ",") : 0;
        if ((visible[count] = list ? find_card(list, length, cards) : count) < 0)
            break;
        if (list)
            list += length + (list[length] == ',');
    }
    return count;
}

int count_devices(void)
{
    return list_cards((int[MOST_CARDS]){0});
}

int card_of(int device)
{
    int visible[MOST_CARDS] = {0};
    if (device < 0 || device >= list_cards(visible))
        violation("device %d is not visible", device);
    return visible[device];
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    (void)snprintf(pciBusId, (size_t)len, "0000:%02x:00.0", card_of(device) + 1);
    return cudaSuccess;
}
