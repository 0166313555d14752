#include "desktop.h"

#include <X11/Xutil.h>
#include <X11/extensions/XTest.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static Display *display;
static Window window;
static pid_t server, program;
static FILE *output;

// ---- Processes ---------------------------------------------------------------------------------

// The process does not outlive this one. Its standard output can be read from `*printed`.
static pid_t spawn(const char *path, const char *arguments, FILE **printed) {
    char text[512], *rest = text, *words[64] = {(char *)path};
    snprintf(text, sizeof text, "%s", arguments);
    for (size_t i = 1; (words[i] = strtok_r(rest, " ", &rest));) i++;

    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t process = fork();
    assert_true(process >= 0);
    if (!process) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        execv(path, words);
        _exit(127);
    }
    close(ends[1]);
    *printed = fdopen(ends[0], "r");
    return process;
}

static void end_process(pid_t *process) {
    if (*process && kill(*process, SIGTERM) == 0) waitpid(*process, NULL, 0);
    *process = 0;
}

int start_desktop(void **state) {
    (void)state;
    FILE *printed;
    // -r: held keys do not repeat.
    server =
        spawn(XVFB, "-displayfd 1 -nolisten tcp -noreset -r -extension GLX -screen 0 640x480x24",
              &printed);
    char name[16] = ":";
    bool is_ready = fgets(name + 1, sizeof name - 1, printed);
    fclose(printed);
    name[strcspn(name, "\n")] = 0;
    if (!is_ready || !(display = XOpenDisplay(name))) return -1;

    setenv("DISPLAY", name, true);
    setenv("SDL_VIDEODRIVER", "x11", true);
    // SDL is kept away from the real desktop, and from judging clicks by their timing.
    setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", true);
    setenv("DBUS_SYSTEM_BUS_ADDRESS", "disabled:", true);
    setenv("XMODIFIERS", "@im=none", true);
    setenv("SDL_MOUSE_DOUBLE_CLICK_TIME", "1000000", true);
    setenv("SDL_MOUSE_DOUBLE_CLICK_RADIUS", "1", true);
    setenv("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1", true);
    return 0;
}

int stop_desktop(void **state) {
    (void)state;
    if (display) XCloseDisplay(display);
    end_process(&server);
    return 0;
}

int leave_desktop(void **state) {
    end_process(&program);
    if (output) fclose(output);
    output = NULL;
    return leave_folder(state);
}

void pause_before_retry(int tries, const char *condition) {
    enum { PAUSE_MS = 5, MOST_MS = 120000 };
    if (tries > MOST_MS / PAUSE_MS) fail_msg("gave up waiting for %s", condition);
    siginfo_t ended = {0};
    if (program) waitid(P_PID, (id_t)program, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid) fail_msg("the program ended before %s", condition);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
}

// Where there is no window manager, SDL takes the focus itself.
static bool find_focus(void) {
    int fallback;
    XGetInputFocus(display, &window, &fallback);
    return window != None && window != PointerRoot && window != DefaultRootWindow(display);
}

void start_program(const char *path, const char *arguments) {
    XSetInputFocus(display, None, RevertToNone, CurrentTime);
    XSync(display, False);
    program = spawn(path, arguments, &output);
    fcntl(fileno(output), F_SETFL, O_NONBLOCK);
    AWAIT(find_focus());
}

static bool has_ended(pid_t process, int *status) {
    while (take_line()) continue; // it must not stall on a full pipe
    return waitpid(process, status, WNOHANG) == process;
}

void quit_program(void) {
    pid_t process = program;
    int status;
    press(XK_Escape);
    program = 0;
    AWAIT(has_ended(process, &status));
    assert_int_equal(status, 0);
    fclose(output);
    output = NULL;
}

const char *take_line(void) {
    static char line[4096];
    static size_t length;
    clearerr(output);
    for (int next; (next = getc(output)) != EOF && length < sizeof line - 1;) {
        line[length++] = next == '\n' ? 0 : (char)next;
        if (next != '\n') continue;
        length = 0;
        return line;
    }
    return NULL;
}

static void read_process_file(const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)program, name);
    int file = open(path, O_RDONLY);
    ssize_t length = read(file, text, size - 1);
    close(file);
    assert_true(length > 0);
    text[length] = 0;
}

bool has_slept(void) {
    // A sanitizer has a thread that wakes now and then, but takes next to no time.
    const double noise_ms = 1;
    static char switches_before[128];
    static double used_before;
    char status[8192];
    read_process_file("status", status, sizeof status);
    const char *switches = strstr(status, "voluntary_ctxt_switches"); // of the main thread
    clockid_t clock;
    struct timespec time = {0};
    if (!switches || clock_getcpuclockid(program, &clock) || clock_gettime(clock, &time)) abort();
    double used = (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;

    bool slept = strstr(status, "State:\tS") &&
                 !strncmp(switches, switches_before, sizeof switches_before - 1) &&
                 used - used_before < noise_ms;
    snprintf(switches_before, sizeof switches_before, "%s", switches);
    used_before = used;
    return slept;
}

// ---- Keys and the mouse ------------------------------------------------------------------------

void hold_key(unsigned long symbol, bool down) {
    // SDL takes a key that goes down again within 2 ms for a repeat.
    const unsigned long delay_ms = down ? 4 : 0;
    XTestFakeKeyEvent(display, XKeysymToKeycode(display, symbol), down, delay_ms);
    XSync(display, False);
}

void press(unsigned long symbol) {
    hold_key(symbol, true);
    hold_key(symbol, false);
}

void point_at(int x, int y) {
    Window child;
    XTranslateCoordinates(display, window, DefaultRootWindow(display), x, y, &x, &y, &child);
    XTestFakeMotionEvent(display, DefaultScreen(display), x, y, 0);
    XSync(display, False);
}

static void hold_button(unsigned button, bool down) {
    XTestFakeButtonEvent(display, button, down, 0);
    XSync(display, False);
}

void click(unsigned button) {
    hold_button(button, true);
    hold_button(button, false);
}

void drag(unsigned button, int from_x, int from_y, int to_x, int to_y) {
    point_at(from_x, from_y);
    hold_button(button, true);
    point_at((from_x + to_x) / 2, (from_y + to_y) / 2);
    point_at(to_x, to_y);
    hold_button(button, false);
}

// ---- Drag and drop, by the XDND protocol -------------------------------------------------------

static Atom atom(const char *name) { return XInternAtom(display, name, False); }

static void tell_window(const char *message, Window source, long first, long second, long fourth) {
    XEvent event = {.xclient = {.type = ClientMessage,
                                .window = window,
                                .message_type = atom(message),
                                .format = 32,
                                .data.l = {(long)source, first, second, 0, fourth}}};
    XSendEvent(display, window, False, NoEventMask, &event);
}

static void answer_request(const XSelectionRequestEvent *request, const char *name) {
    char folder[PATH_MAX], address[2 * PATH_MAX];
    assert_non_null(getcwd(folder, sizeof folder));
    int length = snprintf(address, sizeof address, "file://%s/%s\r\n", folder, name);
    XChangeProperty(display, request->requestor, request->property, request->target, 8,
                    PropModeReplace, (unsigned char *)address, length);
    XEvent answer = {.xselection = {.type = SelectionNotify,
                                    .requestor = request->requestor,
                                    .selection = request->selection,
                                    .target = request->target,
                                    .property = request->property,
                                    .time = request->time}};
    XSendEvent(display, request->requestor, False, NoEventMask, &answer);
}

void drop_file(const char *name) {
    const long version = 5;
    Window source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
    XEvent event;
    tell_window("XdndEnter", source, version << 24, (long)atom("text/uri-list"), 0);
    tell_window("XdndPosition", source, 0, 0, (long)atom("XdndActionCopy"));
    AWAIT(XCheckTypedWindowEvent(display, source, ClientMessage, &event));
    assert_true(event.xclient.message_type == atom("XdndStatus") && event.xclient.data.l[1] & 1);

    tell_window("XdndDrop", source, 0, CurrentTime, 0);
    AWAIT(XCheckTypedEvent(display, SelectionRequest, &event));
    answer_request(&event.xselectionrequest, name);
    AWAIT(XCheckTypedWindowEvent(display, source, ClientMessage, &event));
    assert_true(event.xclient.message_type == atom("XdndFinished"));
    XDestroyWindow(display, source);
}

// ---- The window --------------------------------------------------------------------------------

void resize_window(int width, int height) {
    XMoveResizeWindow(display, window, 0, 0, (unsigned)width, (unsigned)height);
    XSync(display, False);
}

const char *window_title(void) {
    static char title[256];
    XTextProperty text = {0};
    XGetTextProperty(display, window, &text, atom("_NET_WM_NAME"));
    snprintf(title, sizeof title, "%s", text.value ? (char *)text.value : "");
    XFree(text.value);
    return title;
}

int count_unlike_screen(Picture picture) {
    XImage *screen = XGetImage(display, window, 0, 0, (unsigned)picture.width,
                               (unsigned)picture.height, AllPlanes, ZPixmap);
    int count = 0;
    for (int y = 0; y < picture.height; y++)
        for (int x = 0; x < picture.width; x++) {
            const float *pixel = pixel_at(picture, x, y);
            unsigned long wanted = (unsigned long)(pixel[0] * 65536 + pixel[1] * 256 + pixel[2]);
            count += (XGetPixel(screen, x, y) & 0xffffff) != wanted;
        }
    XDestroyImage(screen);
    return count;
}
