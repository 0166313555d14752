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

static const struct {
    const Command *command;
    Status (*run)(Setup *setup);
} commands[] = {
    {&render_command, run_render},
    {&view_command, run_view},
    {&info_command, run_info},
    {&bench_command, run_bench},
};

static void print_overview(FILE *stream) {
    fputs("limn " LIMN_VERSION ", a 3D renderer for the CPU\n\nUsage:\n", stream);
    for (size_t i = 0; i < COUNT(commands); i++) {
        const Command *command = commands[i].command;
        fprintf(stream, "  limn %-6s %-20s %s\n", command->name, command->operands,
                command->summary);
    }
    fputs("  limn COMMAND --help              a command's options\n"
          "  limn --version\n"
          "\nExamples:\n"
          "  limn render -o room.png\n"
          "  limn render model.glb -o model.png\n"
          "\nExit status: 0 done, 1 a file could not be read, rendered or written, 2 wrong usage,\n"
          "130 interrupted.\n",
          stream);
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
    for (size_t i = 0; i < COUNT(commands); i++) {
        const Command *command = commands[i].command;
        if (!strcmp(word, command->name)) return run_command(command, arguments, commands[i].run);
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
