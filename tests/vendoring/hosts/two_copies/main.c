/* Two libraries in one program, each with a copy of Sluice. */
int acme_main(void);
int other_main(void);

int main(void)
{
    return acme_main() || other_main();
}
