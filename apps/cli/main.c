// The limn program: picks a command and runs it.
#include "commands.h"
#include "interrupt.h"
#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

typedef struct Command {
    const char *name, *operands, *summary, *details, *examples;
    Use use;
    Status (*run)(Setup *setup);
} Command;

static const Command commands[] = {
    {
        .name = "render",
        .operands = "[SCENE...] -o FILE",
        .summary = "draw a picture",
        .details =
            "Draws glTF, OBJ, STL, PLY, FBX, Collada and 3MF files. Several scenes are\n"
            "merged, and with none it draws the built-in room. Defaults are in parentheses.\n",
        .examples =
            "  limn render -o room.png\n"
            "  limn render model.glb --ground -o model.webp\n"
            "  limn render --mode pt --spp 256 --denoise -o room.png\n"
            "  limn render model.obj --mode pt --material glass --env sky.hdr -o glass.exr\n"
            "  limn render model.glb --size 1920x1080 --background '#202830' -o model.jpg\n"
            "  limn render part.obj --view top --ortho --wireframe -o plan.png\n"
            "  limn render scene.gltf --cameras path.txt -o c####.png --depth d####.pfm\n",
        .use = FOR_RENDER,
        .run = run_render,
    },
    {
        .name = "info",
        .operands = "SCENE...",
        .summary = "list what a scene holds",
        .details = "Prints a scene's counts, bounds, materials, lights, cameras and warnings.\n",
        .examples = "  limn info model.glb\n"
                    "  limn info upload.bin --input-format glb --asset-root none --strict --json\n",
        .use = FOR_INFO,
        .run = run_info,
    },
    {
        .name = "bench",
        .operands = "[SCENE...]",
        .summary = "measure frame times or ray throughput",
        .details = "Redraws every frame in full, cycling through the cameras, and reports the\n"
                   "times. -o and --depth save the last frame. Defaults are in parentheses.\n",
        .examples = "  limn bench --frames 200\n"
                    "  limn bench scene.gltf --cameras path.txt --size 1920x1080 --csv a.csv\n"
                    "  limn bench scene.gltf --frames 100 --versus portable\n"
                    "  limn bench scene.gltf --mode rays --size 1024x576\n"
                    "  limn bench --pool a.csv b.csv\n",
        .use = FOR_BENCH,
        .run = run_bench,
    },
};

static void print_overview(FILE *stream) {
    fputs("limn " LIMN_VERSION ", a 3D renderer for the CPU\n\nUsage:\n", stream);
    for (const Command *command = commands; command < commands + COUNT(commands); command++)
        fprintf(stream, "  limn %-6s %-20s %s\n", command->name, command->operands,
                command->summary);
    fputs("  limn COMMAND --help              a command's options\n"
          "  limn --version\n"
          "\nExamples:\n"
          "  limn render -o room.png\n"
          "  limn render model.glb -o model.png\n"
          "\nExit status: 0 done, 1 a file could not be read, rendered or written, 2 wrong usage,\n"
          "130 interrupted.\n",
          stream);
}

static void print_help(const Command *command) {
    printf("Usage: limn %s %s [OPTION...]\n\n%s", command->name, command->operands,
           command->details);
    print_options(command->use);
    printf("\nExamples:\n%s", command->examples);
}

static Status run_command(const Command *command, char **arguments) {
    Options options;
    Status status = parse_options(command->name, command->use, arguments, &options);
    if (status == STATUS_DONE && options.help) {
        print_help(command);
    } else if (status == STATUS_DONE) {
        Setup setup;
        status = open_setup(&setup, &options);
        if (status == STATUS_DONE) status = command->run(&setup);
        close_setup(&setup);
    }
    free_options(&options);
    return status;
}

static Status dispatch(const char *word, char **arguments) {
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_overview(stdout);
        return STATUS_DONE;
    }
    if (!strcmp(word, "--version")) {
        puts("limn " LIMN_VERSION);
        return STATUS_DONE;
    }

    Suggestion suggestion = {.typed = word};
    offer_suggestion(&suggestion, "--help");
    offer_suggestion(&suggestion, "--version");
    for (const Command *command = commands; command < commands + COUNT(commands); command++) {
        if (!strcmp(word, command->name)) return run_command(command, arguments);
        offer_suggestion(&suggestion, command->name);
    }
    if (suggestion.nearest)
        return WRONG_USAGE("unknown command '%s'; did you mean 'limn %s'?", word,
                           suggestion.nearest);
    return WRONG_USAGE("unknown command '%s'; see 'limn --help'", word);
}

// Under a limit on address space, the 64 MB that glibc would set aside for each thread use it up.
static void spare_address_space(void) {
#ifdef M_ARENA_MAX
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    spare_address_space();
    handle_interrupts();
    Status status = dispatch(argv[1], argv + 2);
    if (status == STATUS_DONE && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAILURE("cannot write to standard output: %s", strerror(errno));
    return (int)status;
}
