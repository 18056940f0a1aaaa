/* Needs no header and no library, so that it links for any CPU and OS. */
int counters[4] = {1};

int count(int index);

int count(int index)
{
    return ++counters[index];
}

int main(void)
{
    return count(1);
}
