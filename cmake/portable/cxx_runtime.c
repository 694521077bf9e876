// Stands in for the system's libstdc++.so.6 when the portable build links, and is never run or shipped.
// That build holds its own C++ library, since an old system's lacks C++20. But a process must have one record of the
// exceptions in flight, and one allocator, as plug-ins and users' programs pass both exceptions and memory to ours.

void __cxa_get_globals(void) {}
void __cxa_get_globals_fast(void) {}

// These are operator new and operator delete, in their plain, nothrow, sized and aligned forms.
void _Znwm(void) {}
void _Znam(void) {}
void _ZdlPv(void) {}
void _ZdaPv(void) {}
void _ZnwmRKSt9nothrow_t(void) {}
void _ZnamRKSt9nothrow_t(void) {}
void _ZdlPvRKSt9nothrow_t(void) {}
void _ZdaPvRKSt9nothrow_t(void) {}
void _ZdlPvm(void) {}
void _ZdaPvm(void) {}
void _ZnwmSt11align_val_t(void) {}
void _ZnamSt11align_val_t(void) {}
void _ZdlPvSt11align_val_t(void) {}
void _ZdaPvSt11align_val_t(void) {}
void _ZdlPvmSt11align_val_t(void) {}
void _ZdaPvmSt11align_val_t(void) {}
