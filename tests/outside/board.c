/* Run a sketch in libsimavr, in real time, with its serial port on a file descriptor.
 *
 * board MCU FIRMWARE.elf UART FD PIN...     Pins are written like D5.
 *
 * Every 20 ms it prints its own time in ms, and for each PIN the share of that time for which it was high.
 * Lines on stdin set its surroundings:
 *   adc CHANNEL MILLIVOLTS | echo TRIGGER_PIN ECHO_PIN MICROSECONDS | pulse PIN MICROSECONDS
 */
#include <fcntl.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define US 16
#define REPORT_US 20000
#define BYTE_US 100

typedef struct {
    avr_irq_t *irq;
    int level;
    avr_cycle_count_t since, high, period;
} pin_t;

static avr_t *avr;
static avr_irq_t *uart_in, *echo_irq;
static pin_t watched[16];
static int watched_count, link_fd, echo_us;

static avr_irq_t *pin_named(const char *name) {
    return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(name[0]), name[1] - '0');
}

static void on_level(avr_irq_t *irq, uint32_t value, void *param) {
    pin_t *pin = param;
    pin->high += pin->level * (avr->cycle - pin->since);
    pin->since = avr->cycle, pin->level = value & 1;
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *param) {
    char byte = value;
    if (write(link_fd, &byte, 1) < 0) return; /* Like a wire, it does not wait for a reader. */
}

static avr_cycle_count_t toggle_echo(avr_t *avr, avr_cycle_count_t when, void *param) {
    avr_raise_irq(echo_irq, !echo_irq->value);
    return echo_irq->value ? when + echo_us * US : 0;
}

static void on_trigger(avr_irq_t *irq, uint32_t value, void *param) {
    if (irq->value && !value && !echo_irq->value) avr_cycle_timer_register(avr, 450 * US, toggle_echo, NULL);
}

static avr_cycle_count_t toggle_pulse(avr_t *avr, avr_cycle_count_t when, void *param) {
    pin_t *pin = param;
    avr_raise_irq(pin->irq, pin->level = !pin->level);
    return when + pin->period / 2;
}

static avr_cycle_count_t feed_uart(avr_t *avr, avr_cycle_count_t when, void *param) {
    unsigned char byte;
    if (read(link_fd, &byte, 1) == 1) {
        avr_raise_irq(uart_in, byte);
        return when + BYTE_US * US;
    }
    return when + 10 * BYTE_US * US;
}

static void obey_stdin(void) {
    char line[80], first[4], second[4];
    int number, value;
    while (clearerr(stdin), fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "adc %d %d", &number, &value) == 2) {
            avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, number), value);
        } else if (sscanf(line, "echo %3s %3s %d", first, second, &echo_us) == 3) {
            echo_irq = pin_named(second);
            avr_irq_register_notify(pin_named(first), on_trigger, NULL);
        } else if (sscanf(line, "pulse %3s %d", first, &value) == 2) {
            pin_t *pin = calloc(1, sizeof *pin);
            pin->irq = pin_named(first), pin->period = value * US;
            avr_cycle_timer_register(avr, pin->period, toggle_pulse, pin);
        }
    }
    if (feof(stdin)) exit(0);
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int count, char **words) {
    elf_firmware_t firmware = {0};
    if (elf_read_firmware(words[2], &firmware) || !(avr = avr_make_mcu_by_name(words[1]))) return 1;
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    avr->frequency = US * 1000000, avr->vcc = avr->avcc = avr->aref = 5000;
    uint32_t uart = words[3][0], flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS(uart), &flags);
    uart_in = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ(uart), UART_IRQ_INPUT);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ(uart), UART_IRQ_OUTPUT), on_byte, NULL);
    fcntl(link_fd = atoi(words[4]), F_SETFL, O_NONBLOCK);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    avr_cycle_timer_register(avr, 5000 * US, feed_uart, NULL);
    for (; 5 + watched_count < count; watched_count++)
        avr_irq_register_notify(pin_named(words[5 + watched_count]), on_level, &watched[watched_count]);
    double due_us = now_us();
    for (avr_cycle_count_t began = 0;; began = avr->cycle) {
        obey_stdin();
        for (int part = 1; part <= 10; part++) {
            while (avr->cycle < began + part * REPORT_US / 10 * US)
                if (avr_run(avr) >= cpu_Done) return 1;
            double ahead_us = (due_us += REPORT_US / 10) - now_us();
            if (ahead_us > 0) usleep(ahead_us);
            else due_us -= ahead_us; /* Lost time is not made up, or its timer would seem to run fast. */
        }
        printf("@ %.1f", avr->cycle / (1e3 * US));
        for (pin_t *pin = watched; pin < watched + watched_count; pin++) {
            on_level(NULL, pin->level, pin);
            printf(" %.3f", (double)pin->high / (avr->cycle - began));
            pin->high = 0;
        }
        puts(""), fflush(stdout);
    }
}
