#include "command.h"

#include <stdio.h>

const Command render_command = {
    .name = "render",
    .operands = "[SCENE...] -o FILE",
    .summary = "draw a picture or a sequence",
    .details = "Draws glTF, OBJ, STL, PLY, FBX, Collada and 3MF files. Several scenes are\n"
               "merged, and with none it draws the built-in room. Defaults are in parentheses.\n",
    .examples = "  limn render -o room.png\n"
                "  limn render model.glb --ground -o model.webp\n"
                "  limn render --mode pt --spp 256 --denoise -o room.png\n"
                "  limn render model.obj --mode pt --material glass --env sky.hdr -o glass.exr\n"
                "  limn render model.glb --size 1920x1080 --background '#202830' -o model.jpg\n"
                "  limn render part.obj --view top --ortho --wireframe -o plan.png\n"
                "  limn render scene.gltf --cameras path.txt -o c####.png --depth d####.pfm\n"
                "  limn render fox.glb --animation Run --fps 30 --ground -o run.webp\n"
                "  limn render fox.glb --fps 30 -o - --format y4m | ffmpeg -i - fox.mp4\n"
                "  limn render --place crowd.txt --time 2 --ground --shadows capsule -o crowd.png\n"
                "  limn render scene.gltf --debug tiles -o load.png\n",
    .use = FOR_RENDER,
};

const Command view_command = {
    .name = "view",
    .operands = "[SCENE...]",
    .summary = "look around in a window",
    .details = "Shows the scenes, or the built-in room, in a window that lists its own keys. The\n"
               "options say how it starts. Defaults are in parentheses.\n",
    .examples = "  limn view model.glb\n"
                "  limn view fox.glb --animation Run --ground --shadows capsule\n"
                "  limn view --mode pt --size 800x600\n",
    .use = FOR_VIEW,
};

const Command info_command = {
    .name = "info",
    .operands = "SCENE...",
    .summary = "list what a scene holds",
    .details = "Prints a scene's counts, bounds, materials, lights, cameras, animations and\n"
               "warnings.\n",
    .examples = "  limn info model.glb\n"
                "  limn info fox.glb --animation Run --time 0.5\n"
                "  limn info upload.bin --input-format glb --asset-root none --strict --json\n",
    .use = FOR_INFO,
};

const Command bench_command = {
    .name = "bench",
    .operands = "[SCENE...]",
    .summary = "measure frame times or ray throughput",
    .details = "Redraws every frame in full, cycling through the cameras, and reports the\n"
               "times. An animation advances with each frame, at 30 a second without --fps.\n"
               "-o and --depth save the last frame. Defaults are in parentheses.\n",
    .examples = "  limn bench --frames 200\n"
                "  limn bench scene.gltf --cameras path.txt --size 1920x1080 --csv a.csv\n"
                "  limn bench scene.gltf --frames 100 --versus portable\n"
                "  limn bench scene.gltf --mode rays --size 1024x576\n"
                "  limn bench scene.gltf --place crowd.txt --animation 0 --shadows mixed\n"
                "  limn bench --pool a.csv b.csv\n",
    .use = FOR_BENCH,
};

static void print_help(const Command *command) {
    printf("Usage: limn %s %s [OPTION...]\n\n%s", command->name, command->operands,
           command->details);
    print_options(command->use);
    printf("\nExamples:\n%s", command->examples);
}

Status run_command(const Command *command, char **arguments, Status (*run)(Setup *setup)) {
    Options options;
    Status status = parse_options(command->name, command->use, arguments, &options);
    if (status == STATUS_DONE && options.help) {
        print_help(command);
    } else if (status == STATUS_DONE) {
        Setup setup;
        status = open_setup(&setup, &options);
        if (status == STATUS_DONE) status = run(&setup);
        close_setup(&setup);
    }
    free_options(&options);
    return status;
}
