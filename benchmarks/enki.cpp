// The benchmark job on Enki. simulator.py builds and runs it.
// Reads `job.flat_text()` on stdin and writes the JSON that `job.steps_per_second()` checks.
#include <enki/PhysicalEngine.h>
#include <enki/interactions/CircularCam.h>
#include <enki/interactions/IRSensor.h>
#include <enki/robots/DifferentialWheeled.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

using namespace Enki;

constexpr int IN = 6, HID = 8, OUT = 2, PER = 5, RAYS = IN * PER;
constexpr double WALL_HEIGHT = 10, SENSOR_HEIGHT = 2;

struct Job {
    int repeats, trials, steps, pixels;
    double dt, arena, radius, wheelBase, maxSpeed, range, rays[RAYS];
};
struct Box { double x0, y0, x1, y1; };
struct Trial { double x, y, heading, hidden[HID][IN + 1], output[OUT][HID + 1]; };
struct Result { double x, y, heading, path, ir[IN]; int lit, obstaclePixels; };

// Enki's IR sensor always casts three rays. Ten of them, re-aimed, cast the job's thirty.
struct ThreeRays : IRSensor {
    ThreeRays(Robot* robot, const double* a, double reach)
        : IRSensor(robot, Vector(0, 0), SENSOR_HEIGHT, 0, reach, 1, 0, 1) {
        std::copy(a, a + 3, rayAngles.begin());
        // Enki skips whatever lies outside this circle, so it has to cover all three rays.
        const double half = (a[2] - a[0]) / 2, mid = a[0] + half;
        const double d = half < M_PI / 4 ? reach / (2 * cos(half)) : reach * cos(half);
        smartPos = Point(d * cos(mid), d * sin(mid));
        smartRadius = half < M_PI / 4 ? d : reach * sin(half);
    }
};

struct Bot : DifferentialWheeled {
    const Job& job;
    const Trial& net;
    std::vector<std::unique_ptr<ThreeRays>> sensors;
    std::unique_ptr<OmniCam> camera;
    double ir[IN] = {};
    int lit = 0;

    Bot(const Job& j, const Trial& t, bool withCamera)
        : DifferentialWheeled(j.wheelBase, j.maxSpeed, 0), job(j), net(t) {
        setCylindric(j.radius, 5, 200);
        pos = Point(t.x, t.y);
        angle = t.heading;
        for (int i = 0; i < RAYS; i += 3) {
            sensors.emplace_back(new ThreeRays(this, j.rays + i, j.radius + j.range));
            addLocalInteraction(sensors.back().get());
        }
        if (withCamera) {
            camera.reset(new OmniCam(this, SENSOR_HEIGHT, j.pixels / 2));
            addLocalInteraction(camera.get());
        }
    }

    void controlStep(double dt) override {
        std::fill(ir, ir + IN, 0.0);
        for (int i = 0; i < RAYS; i++) {
            const double gap = sensors[i / 3]->getRayDist(i % 3) - job.radius;
            ir[i / PER] += std::clamp(1 - gap / job.range, 0.0, 1.0) / PER;
        }
        lit += *std::max_element(ir, ir + IN) > 1e-6;
        double h[HID], wheel[OUT];
        for (int k = 0; k < HID; k++) {
            double sum = net.hidden[k][IN];
            for (int i = 0; i < IN; i++) sum += net.hidden[k][i] * ir[i];
            h[k] = tanh(sum);
        }
        for (int k = 0; k < OUT; k++) {
            double sum = net.output[k][HID];
            for (int i = 0; i < HID; i++) sum += net.output[k][i] * h[i];
            wheel[k] = tanh(sum) * job.maxSpeed;
        }
        leftSpeed = wheel[0];
        rightSpeed = wheel[1];
        DifferentialWheeled::controlStep(dt);
    }
};

static Result run(const Job& job, World& world, const Trial& trial, bool cam) {
    const auto bot = std::make_unique<Bot>(job, trial, cam);
    world.addObject(bot.get());
    Result r{};
    for (int s = 0; s < job.steps; s++) {
        const Point before = bot->pos;
        world.step(job.dt, 1);
        r.path += (bot->pos - before).norm();
    }
    r.x = bot->pos.x, r.y = bot->pos.y, r.heading = bot->angle, r.lit = bot->lit;
    std::copy(bot->ir, bot->ir + IN, r.ir);
    if (cam)
        for (const Color& c : bot->camera->image) r.obstaclePixels += c.r() > c.g() + 0.5;
    world.objects.erase(bot.get());
    return r;
}

int main(int argc, char** argv) {
    const bool cam = argc > 1 && std::string(argv[1]) == "--camera";
    Job job;
    int per = 0, in = 0, hid = 0, out = 0, boxCount = 0;
    std::cin >> job.repeats >> job.trials >> job.steps >> job.dt >> job.arena >> job.pixels
        >> job.radius >> job.wheelBase >> job.maxSpeed >> job.range >> per >> in >> hid >> out;
    if (per != PER || in != IN || hid != HID || out != OUT) {
        std::cerr << "enki.cpp is written for 6 sensors of 5 rays and a 6-8-2 net\n";
        return 1;
    }
    for (double& a : job.rays) std::cin >> a;
    std::cin >> boxCount;
    std::vector<Box> boxes(boxCount);
    for (Box& b : boxes) std::cin >> b.x0 >> b.y0 >> b.x1 >> b.y1;
    std::vector<Trial> trials(job.trials);
    for (Trial& t : trials) {
        std::cin >> t.x >> t.y >> t.heading;
        for (auto& row : t.hidden) for (double& w : row) std::cin >> w;
        for (auto& row : t.output) for (double& w : row) std::cin >> w;
    }
    if (!std::cin) {
        std::cerr << "the job on stdin is cut short\n";
        return 1;
    }

    // Built once, outside the timing: setting up a box is slow in Enki.
    World world(job.arena, job.arena);  // deletes the boxes
    for (const Box& b : boxes) {
        auto* box = new PhysicalObject;
        box->setRectangular(b.x1 - b.x0, b.y1 - b.y0, WALL_HEIGHT, -1);  // mass < 0: fixed
        box->pos = Point((b.x0 + b.x1) / 2, (b.y0 + b.y1) / 2);
        box->setColor(Color::red);
        world.addObject(box);
    }

    std::vector<Result> results(job.trials);
    printf("{\"seconds\": [");
    for (int k = 0; k < job.repeats; k++) {
        const std::clock_t start = std::clock();
        for (int i = 0; i < job.trials; i++) results[i] = run(job, world, trials[i], cam);
        printf("%s%.6f", k ? ", " : "", double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    printf("], \"trials\": [\n");
    for (int i = 0; i < job.trials; i++) {
        const Result& r = results[i];
        printf("%s{\"pose\": [%.17g, %.17g, %.17g], \"path\": %.3f, \"lit\": %d, ",
               i ? ",\n" : "", r.x, r.y, r.heading, r.path, r.lit);
        if (cam) printf("\"obstacle_pixels\": %d, ", r.obstaclePixels);
        for (int k = 0; k < IN; k++) printf("%s%.17g", k ? ", " : "\"ir\": [", r.ir[k]);
        printf("]}");
    }
    printf("]}\n");
}
