/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Public sample files, which are no part of the project. */
#ifndef TESTS_PUBLIC_FILES_H
#define TESTS_PUBLIC_FILES_H

/* The full path of one in ../shared, until the next call. Skips the test if it is absent. */
const char *public_file(const char *name);

#endif
