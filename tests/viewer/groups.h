#pragma once

int run_viewer_tests(void);
int run_playable_tests(void);
