// Enki's e-puck behind the e-puck's ASCII protocol on stdin and stdout, in lockstep.
// Arguments: the step, the arena's size, the start pose, then each wall's ends and thickness.
// "Z" is ours: it gives the true pose and wheel speeds, for scoring.

#include <enki/PhysicalEngine.h>
#include <enki/robots/e-puck/EPuck.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

using namespace Enki;

static void add(World& world, PhysicalObject* object, Point place, double angle) {
    object->pos = place;
    object->angle = angle;
    world.addObject(object);
}

int main(int count, char** words) {
    std::vector<double> given;
    for (int i = 1; i < count; i++) given.push_back(atof(words[i]));
    World world(given[1], given[2]);
    EPuck* robot = new EPuck(EPuck::CAPABILITY_BASIC_SENSORS);
    add(world, robot, Point(given[3], given[4]), given[5]);
    for (size_t i = 6; i + 4 < given.size(); i += 5) {
        Point start(given[i], given[i + 1]), end(given[i + 2], given[i + 3]);
        PhysicalObject* bar = new PhysicalObject();
        bar->setRectangular((end - start).norm(), given[i + 4], 10, -1);
        add(world, bar, (start + end) / 2, (end - start).angle());
        for (Point tip : {start, end}) {
            PhysicalObject* cap = new PhysicalObject();
            cap->setCylindric(given[i + 4] / 2, 10, -1);
            add(world, cap, tip, 0);
        }
    }
    IRSensor* sensors[] = {&robot->infraredSensor0, &robot->infraredSensor1, &robot->infraredSensor2,
                           &robot->infraredSensor3, &robot->infraredSensor4, &robot->infraredSensor5,
                           &robot->infraredSensor6, &robot->infraredSensor7};
    world.step(1e-6);
    const double cmPerStep = 0.0129;
    char line[100];
    int left = 0, right = 0;
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "D,%d,%d", &left, &right) == 2) {
            robot->leftSpeed = left * cmPerStep;
            robot->rightSpeed = right * cmPerStep;
            // Enki moves first and then takes up the wheel speeds, so one long step would add a step's delay.
            world.step(1e-6);
            for (int part = 0; part < 10; part++) world.step(given[0] / 10);
            printf("d");
        } else if (line[0] == 'N' || line[0] == 'O') {
            printf("%c", line[0] + 'a' - 'A');
            for (IRSensor* sensor : sensors) printf(",%ld", line[0] == 'N' ? lround(sensor->getValue()) : 2000);
        } else if (line[0] == 'E') {
            printf("e,%d,%d", left, right);
        } else if (line[0] == 'V') {
            printf("v,Version Enki");
        } else if (line[0] == 'Z') {
            printf("%f %f %f %f", robot->pos.x, robot->pos.y, robot->leftEncoder, robot->rightEncoder);
        } else {
            printf("z,Command not found");
        }
        printf("\r\n");
        fflush(stdout);
    }
}
