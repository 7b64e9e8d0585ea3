int print_both(float x);

int main(void) { return print_both(3); }
