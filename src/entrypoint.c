// R looks for this symbol; referring to the Rust one also keeps the static library linked in.
void R_init_rarelogit_extendr(void *dll);
void register_extendr_panic_hook(void);

void R_init_rarelogit(void *dll) {
    register_extendr_panic_hook();
    R_init_rarelogit_extendr(dll);
}
