#include "published.h"

#define REPOSITORY "https://raw.githubusercontent.com/danishpruthi/deceptive-attention/"
#define COMMIT "8c8823efab5a65ea85a9c04130b3622711d2fac5"

#define GENDER "classification_tasks/data/pronoun/"
#define OCCUPATION "classification_tasks/data/occupation-classification/"
#define SST_WIKI "classification_tasks/data/sst-wiki/"
#define MULTI30K "seq2seq_tasks/data/"

#define PUBLISHED(folder, file, length, blob, hash)                                                \
    (&(const feint_published_file){.size = sizeof(feint_published_file),                           \
                                   .name = (file),                                                 \
                                   .url = REPOSITORY COMMIT "/src/" folder file,                   \
                                   .sha256 = (hash),                                               \
                                   .git_blob = (blob),                                             \
                                   .bytes = (length)})

const feint_published_file *const gender_files[] = {
    PUBLISHED(GENDER, "train.txt", 1040379, "c6d57d0571ae0f1627c0a3b6122292895a14ae8c",
              "54381cfea8cab0d5cab7d6607eb2a143d659af1ca03b8766a570eb7ce535157e"),
    PUBLISHED(GENDER, "dev.txt", 131190, "e1c65f2a5338b1276e900e5c04f6115e492c1525",
              "b04f8ba24d0998eb653ac00590db4f076e830483dffcc5cdb62a46a4116a04ec"),
    PUBLISHED(GENDER, "test.txt", 129535, "d07dff1b1e0bc53a9595d84104783e1201a5b03a",
              "b2ce3405c8dc682f01398055ffa6d5210f7bfe3eafd59b5163b429ebf8d1a9ff"),
    NULL,
};

const feint_published_file *const occupation_files[] = {
    PUBLISHED(OCCUPATION, "train.txt", 0, "1763acff53746d02a289eb883700b85f95ae314d", NULL),
    PUBLISHED(OCCUPATION, "dev.txt", 799353, "f38ad19f2d778f1ea06080e8e2b79e3bb7fbfee1",
              "62c9d43b059d5b89d426084e66c71e7e56e864d02b166aa15cdc81a18fa46cd6"),
    PUBLISHED(OCCUPATION, "test.txt", 1618364, "7b921037bc8a58b73e2ae2a35e5a8aad6d051af1",
              "5f8555736dc0de4c6d9ed187741ccb454b352385353bc890c37a0ecb4606e02b"),
    NULL,
};

const feint_published_file *const sst_wiki_files[] = {
    PUBLISHED(SST_WIKI, "train.txt", 1724765, "15dbe2a575e8834e23e796252c76d81567da29a5",
              "a2fd9ae461438e7497ebd329dfa4d2220bdb1015d2af7a31001d65c48a9191eb"),
    PUBLISHED(SST_WIKI, "train.txt.block", 587152, "740af1818967f7d15fc5b2c63d26d395d819e63f",
              "aad97aeba169e9a80caaa067aab40852008451f720d30563005be33afbe984d3"),
    PUBLISHED(SST_WIKI, "dev.txt", 217578, "83252a2f2082e6b7208f644b62ace99357f75de4",
              "fdeb09c33c2577c7e6ec0dbfc6a3f02dcce059bd7093f3422b1213abdd78ceae"),
    PUBLISHED(SST_WIKI, "dev.txt.block", 74036, "d31428ed8959675eb243106f8a9d3453ccbbf8c0",
              "b43defeb7731d8d811fcac9de2b13db2ac7ed4e6f58172d9c33e3d941589c49d"),
    PUBLISHED(SST_WIKI, "test.txt", 456590, "35f58c3cd91b28c5de3d09ec3a92104e70e5a3c0",
              "ffb5d36e27b8aa134553b07a5286c196e6f253eadb35d9c97e827f9bf64288e5"),
    PUBLISHED(SST_WIKI, "test.txt.block", 154874, "4f1d75ef8a4ffcaabf6fdac19c26838e4a36cf3a",
              "3c8e4373e069110cdedd79c741837f03b9512ee57f92fb7588d09c89d6c7f92b"),
    NULL,
};

const feint_published_file *const multi30k_files[] = {
    PUBLISHED(MULTI30K, "train.en-de.align", 1573382, "5baf0828355235e3cb454824b0d90c3bdd639bab",
              "6e6ccc86b602d0fc88de5196337b8baa21b91d729e1dc3698d9160b459988a82"),
    PUBLISHED(MULTI30K, "train.en-de.src", 1836405, "d16f3de987253a1177c3f6f9ed748c38fd37342f",
              "c4cdbdf3ac2c5f09006a4c2ac8a89d6f3fe7d7de968af627eb05e6ff54b15633"),
    PUBLISHED(MULTI30K, "train.en-de.trg", 2148768, "135880d1ad62f111c1ca2897cf246ef8f3350544",
              "c5f3b962e39c818ccbd14610000080735a34c90174c1783416ac39c68f323071"),
    PUBLISHED(MULTI30K, "dev.en-de.align", 56186, "c2155ca4d80eb77317bce1089b9073d89d71dd93",
              "a926eac2d39142a6426a15e8cb95dae543ea07f76198a982a0cd73e25dce9309"),
    PUBLISHED(MULTI30K, "dev.en-de.src", 64557, "4eeee9e38da621ece5cc21f46277380cb3c467c3",
              "1daee2ef370d95a53d9c886a70ed3dc3908f5d039595ab1c2ac4975a7e1f2039"),
    PUBLISHED(MULTI30K, "dev.en-de.trg", 77177, "b19193bf66bca39acdaa3244e6beefc06ad16aa5",
              "2c9eefbd77044ad184c8edbabced6e909935a1bd37939782a63d2fc21af68049"),
    PUBLISHED(MULTI30K, "test.en-de.align", 52698, "b682f62e0665c720018c0052217d9215d9984139",
              "7fdf3e760a30a5022e5961f52b5edfb506efbc56ac2e2312847f56997a10262e"),
    PUBLISHED(MULTI30K, "test.en-de.src", 63257, "6ca84694117155ed03ecbe391cdf7d0c66371998",
              "77d0ee870b18cd9fb838fc3e20403d6d4d488760089f730f1888a320c269e83d"),
    PUBLISHED(MULTI30K, "test.en-de.trg", 71846, "b68bb5f7b08bed83a9c16744a195f4058c774b12",
              "a955dfb069bf7cc264aed5ad50288386c2ee09a1cf2ca371709d10d5808c1904"),
    NULL,
};
