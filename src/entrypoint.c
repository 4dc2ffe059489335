// R looks for this symbol; referring to the Rust one also keeps the static library linked in.
void R_init_rarelogit_extendr(void *dll);
void register_extendr_panic_hook(void);
void register_packed_classes(void *dll);

void R_init_rarelogit(void *dll) {
    register_extendr_panic_hook();
    register_packed_classes(dll);
    R_init_rarelogit_extendr(dll);
}
