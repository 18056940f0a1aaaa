/* Built for macOS and never run: one static for each kind of data section. */
#ifndef MARKS
#define MARKS "none"
#endif

const char marks[] = MARKS;
long exported[4] = {1};
static long initialised[2] = {2};
static long zeroed[100];

__attribute__((used)) long other_function(void)
{
    return exported[0];
}

int main(int argc, char **argv)
{
    (void)argv;
    return (int)(exported[argc]++ + initialised[argc]++ + zeroed[argc]++ + marks[argc]);
}
